package postgres

import (
	"maps"
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// storedSetting is what ALTER DATABASE … SET or ALTER ROLE … SET gives to new sessions.
type storedSetting struct {
	role  string // "" for all
	name  string // "" for RESET ALL
	value string
	reset bool
}

func storedSettingOf(n *syntax.Node) storedSetting {
	s := storedSetting{role: n.Text("role", "rolename"), name: strings.ToLower(n.Text("setstmt", "name")), reset: !n.Get("setstmt").Has("args")}
	var words []string
	for _, arg := range n.List("setstmt", "args") {
		words = append(words, arg.Constant())
	}
	s.value = strings.Join(words, ", ")
	return s
}

// changesResults lists the settings that are not simulated and that a statement could notice. The others are about
// speed, logging and the choice of plans, all of which the search takes anyway.
var changesResults = strings.Fields(`transaction_timeout default_transaction_deferrable session_replication_role
	intervalstyle bytea_output transform_null_equals`)

func (c *Catalogs) store(settings []storedSetting) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settings = settings
}

// Settings returns those that the schema gives to a new session of a user.
func (c *Catalogs) Settings(user string) map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := map[string]string{}
	for _, role := range []string{"", user} { // a role's own come before the database's
		own := map[string]string{}
		for _, s := range c.settings {
			_, simulated := defaults[s.name]
			switch {
			case s.role != role:
			case s.name == "":
				clear(own)
			case s.reset:
				delete(own, s.name)
			case simulated && s.name != "synchronous_commit" || strings.Contains(s.name, ".") || slices.Contains(changesResults, s.name):
				own[s.name] = s.value
			}
		}
		maps.Copy(all, own)
	}
	return all
}
