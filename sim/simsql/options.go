package simsql

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// withoutEffect lists options that make no difference here, and that some releases of the driver would
// refuse, look up, or take for a variable of the server.
var withoutEffect = []string{"charset", "compress", "connectionAttributes", "serverPubKey", "tinyInt1IsBool", "tls"}

// parseOptions reads the options as the driver does, and refuses those that are not simulated.
func parseOptions(options string) (*mysql.Config, error) {
	options = strings.TrimPrefix(strings.TrimSpace(options), "?")
	dsn := "/?parseTime=true"
	for option := range strings.SplitSeq(options, "&") {
		name, value, found := strings.Cut(option, "=")
		switch {
		case option == "":
		case !found || strings.ContainsAny(name, "/@? "):
			return nil, fmt.Errorf("%q is not of the form name=value: give only what follows the ? of a DSN", option)
		case name == "strict": // on which the driver panics
			return nil, fmt.Errorf("the driver no longer has the option %s", name)
		case !simulated(name, value):
			return nil, fmt.Errorf("%s is not simulated", option)
		case !slices.Contains(withoutEffect, name):
			dsn += "&" + strings.ReplaceAll(option, "/", "%2F")
		}
	}
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	config.Logger, config.Timeout = new(mysql.NopLogger), 0 // faults break connections, and dialing takes no time
	return config, nil
}

// settings lists the variables that the driver sets on each connection.
func settings(config *mysql.Config) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(config.Params)) {
		list = append(list, name+" = "+config.Params[name])
	}
	return list
}

func simulated(name, value string) bool {
	switch value = strings.ToLower(value); name {
	case "columnsWithAlias", "tinyInt1IsBool":
		return value == "false" || value == "0"
	case "charset":
		return strings.HasPrefix(value, "utf8")
	case "collation":
		return strings.HasPrefix(value, "utf8") && strings.HasSuffix(value, "_ci")
	default:
		return true
	}
}
