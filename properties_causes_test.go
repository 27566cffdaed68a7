package locksim_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
)

// cause has patterns for what a story's explanation and its advice must say. An empty advice means that there must be none.
type cause struct{ why, advice string }

const (
	at         = ` \(\S+\.go:\d+\)`
	noToken    = "no fencing token"
	rivalTakes = `.* then takes it, while \w still `
)

func expires(advice string) cause {
	return cause{at + ` takes the (lock|lease), which (expires at|has run out by)` + rivalTakes, advice}
}

func serverLosesIt(advice string) cause {
	return cause{`which redis\d? then loses` + rivalTakes, advice}
}

var (
	blindRelease = cause{`(DEL|UPDATE)` + at + ` frees the lock, which by then is \w's`, "compare the owner in the very command"}
	noExpiry     = cause{`SETNX` + at + ` takes the lock with no expiry`, "in the same command"}
	resent       = cause{`sent again .* mistakes its own lock`, "finding your own value"}
	leftBehind   = cause{`takes the lock.*(sends nothing after that|no longer waits for it|leaves the lock in place)`, ""}
	renewalFails = cause{`cannot reach.*which expires at .* has failed` + rivalTakes, "from a timer"}
	raisedTwice  = cause{`raises the alarm of .*` + at + `.* raises it again .*` + at, "Claim the tick itself"}
	nobodyRaises = cause{`At tick .* so nobody raises the alarm`, ""}
)

const ledger = `(exclusive-access|no-stale-write|no-lost-update)`

// statedCause is that of the stories whose subject, row and property match a pattern.
type statedCause struct {
	story string
	cause cause
}

// Of these, the first that matches counts.
var causes = []statedCause{
	{`buggy/mysql-pool/.*/(no-orphan|handover|no-deadlock)`, cause{`runs on another connection of the pool`, "Take one connection out of the pool"}},
	{`buggy/mysql-pool/`, cause{`goes back to the pool.*runs on the same connection`, "Take one connection out of the pool"}},
	{`mysql-session/.*/` + ledger, cause{`ends with its session` + rivalTakes, noToken}},
	{`mysql-session/default/(no-deadlock|no-orphan)`, cause{`is refused by the server.*stays open, and keeps the lock`, "End the session on every path"}},
	{`mysql-session/default/lease-exclusion`, cause{`ends with its session` + rivalTakes, "on the lock's own connection"}},
	{`mysql-session/`, cause{`drops the connections.*ends with its session` + rivalTakes, "No holder can know at once"}},

	{`lock-counter.*/rising-tokens`, cause{`its token is no higher`, "something that cannot go back"}},
	{`/failover/no-orphan`, cause{`never reaches the replica`, ""}},
	{`lock-counter.*/(restart|failover)/` + ledger, cause{`(then loses|never got it)` + rivalTakes, "both have token 1"}},
	{`lock-counter.*/restart/`, serverLosesIt("both have token 1")},
	{`lock-counter.*/failover/`, cause{`the replica that takes over never got it`, "only once WAIT has confirmed"}},

	{`(buggy/lock|laravel-31166)/.*/no-deadlock`, noExpiry},
	{`/owner-release`, blindRelease},
	{`(buggy/lock[a-z-]*|shedlock-74)/.*/lease-exclusion`, blindRelease},
	{`buggy/lock/(lost-reply|late-request)/(no-overlap|` + ledger + `)`, blindRelease},

	{`node-redlock-296/`, cause{`No fault.*takes the lock at (\S+)\. It gives up at`, ""}},
	{`vault-11319/`, cause{`refuses.*ends with its session` + rivalTakes, "stop on any error"}},
	{`robfig-cron-94/`, cause{`sleep will end.*makes it again`, ""}},
	{`redisson-3994/`, cause{`the replica that takes over never got it`, `WAIT` + at + ` has not confirmed`}},
	{`shipped/redsync/.*/no-orphan`, leftBehind},
	{`shipped/redsync/`, cause{`its own EVAL` + at + ` frees it`, "each try an owner value of its own"}},
	{`(go-redis-2985|buggy/lock/l|/partition).*/no-orphan`, resent},
	{`/no-orphan`, leftBehind},
	{`(redisson-775|cilium-42920|buggy/leader)/`, renewalFails},
	{`shipped/redlock/.*/` + ledger, serverLosesIt(noToken)},
	{`shipped/redlock/`, serverLosesIt("Have the store check a fencing token")},
	{`shipped/redlock-repair/`, serverLosesIt("token makes that harmless")},

	{`buggy/lock-fenced/.*/` + ledger, expires("only on writes")},
	{ledger, expires(noToken)},
	{`/slow-work/no-overlap`, expires("")},
	{`/no-overlap`, expires("No lease can stop a paused process")},

	{`election-tick-retry/.*/at-most-once`, cause{`again during tick \S+ as a retry`, "receiver must drop repeats"}},
	{`shedlock-231.*/(at-most-once|takeover)`, cause{`clock is 30s.*` + raisedTwice.why, raisedTwice.advice}},
	{`/(at-most-once|takeover)`, raisedTwice},
	{`election-tick-row/.*/at-least-once`, cause{`crashes after its INSERT`, "record when a tick is done"}},
	{`election-(first|second|lease)/crash/at-least-once`, cause{nobodyRaises.why + `.*12:00 does not count, because no process that survives`, ""}},
	{`/at-least-once`, nobodyRaises},

	{`buggy/settlement/`, cause{`makes it again .*EXISTS` + at + ` answers 0`, "the same for every try at the same work"}},
}

func TestEveryStoryNamesItsCause(t *testing.T) {
	for _, subject := range catalog.All() {
		for _, row := range subject.Rows {
			t.Run(subject.Name+"/"+row.Name, func(t *testing.T) { assertCauses(t, subject, row) })
		}
	}
}

func assertCauses(t *testing.T, subject catalog.Subject, row catalog.Row) {
	var parsed struct {
		Results []struct {
			Property model.Property
			Advice   string
			Story    *struct{ Why []string }
		}
	}
	r := exploreOnce(t, subject, row)
	if data, err := r.MarshalJSON(); err != nil || json.Unmarshal(data, &parsed) != nil {
		t.Fatal("the report's JSON cannot be read:", err)
	}
	for _, result := range parsed.Results {
		if result.Story == nil {
			continue
		}
		name, why := subject.Name+"/"+row.Name+"/"+string(result.Property), strings.Join(result.Story.Why, " ")
		stated := slices.IndexFunc(causes, func(c statedCause) bool { return regexp.MustCompile(c.story).MatchString(name) })
		if stated < 0 {
			t.Fatalf("no cause is stated for %s", name)
		}
		want := causes[stated].cause
		if n := len(result.Story.Why); n < 2 || n > 3 || !regexp.MustCompile(want.why).MatchString(why) ||
			!regexp.MustCompile(want.advice).MatchString(result.Advice) || want.advice == "" && result.Advice != "" {
			t.Errorf("%s should say %q and advise %q, but says:\n%s\nWhat to do: %s", name, want.why, want.advice, r.story(result.Property), result.Advice)
		}
	}
}

func TestAStoryAboutAPoolShowsItsConnectionsAndWorkers(t *testing.T) {
	textcheck.Shows(t, reportOn(t, "buggy/mysql-pool", "none").story(model.NoOrphan),
		`A\.1 SELECT GET_LOCK.* on connection 1`, `A\.1 DO RELEASE_LOCK.* on connection 2`, `A\.1 is a worker`)
}
