package main

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// With one dash, pflag would pass over those that begin with "test." in silence.
var singleDash = regexp.MustCompile(`^-([A-Za-z][A-Za-z-]+(=|$)|test\.)`)

// doubleDashes lets long flags be written as Go's own tools write them: -json for --json.
func doubleDashes(args []string) []string {
	if len(args) > 0 && strings.EqualFold(args[0], testCommand) { // those are for go test
		return args
	}
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if singleDash.MatchString(args[i]) {
			args[i] = "-" + args[i]
		}
	}
	return args
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return usagef("--%s is %q: %w", invalid.GetFlag().Name, invalid.GetValue(), invalid.Unwrap())
	}
	if _, ok := errors.AsType[*pflag.NotExistError](err); !ok {
		return usageError{err}
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return usagef("%w; %s takes %s", err, cmd.CommandPath(), strings.Join(names, ", "))
}

func commandNames(root *cobra.Command) (names []string) {
	for _, cmd := range root.Commands() {
		if !cmd.Hidden {
			names = append(names, cmd.Name())
		}
	}
	return names
}

// commandOrSubjects takes a first word that is no subject, and has no slash, for a mistyped command.
func commandOrSubjects(root *cobra.Command, args []string) error {
	if len(args) == 0 || strings.Contains(args[0], "/") {
		return nil
	}
	return usagef("unknown command %q; choose from %s, or name a subject that \"locksim list\" shows",
		args[0], strings.Join(commandNames(root), ", "))
}

func helpTopic(help *cobra.Command, args []string) error {
	if names := commandNames(help.Root()); len(args) > 0 && !slices.Contains(names, strings.ToLower(args[0])) {
		return usagef("unknown command %q; choose from %s", args[0], strings.Join(names, ", "))
	}
	return nil
}

func between(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usagef("an argument is missing\nusage: %s\n%s", cmd.UseLine(), cmd.Example)
		case len(args) > most:
			return usagef("%q is one argument too many\nusage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// findSubjects returns them all if none is named.
func findSubjects(names []string, all bool) (subjects []catalog.Subject, err error) {
	if len(names) == 0 {
		return catalog.All(), nil
	}
	if all {
		return nil, usagef("--all takes no subject: leave out either it or %q", names[0])
	}
	for _, name := range names {
		subject, err := catalog.Find(name)
		if err != nil {
			return nil, usageError{err}
		}
		if !slices.ContainsFunc(subjects, func(s catalog.Subject) bool { return s.Name == subject.Name }) {
			subjects = append(subjects, subject)
		}
	}
	return subjects, nil
}

// findProperties takes a property's name, or a requirement's for all that serve it.
func findProperties(subject catalog.Subject, name string) ([]model.Property, error) {
	found := slices.DeleteFunc(subject.Properties(), func(p model.Property) bool {
		return !strings.EqualFold(string(p), name) && (name == "" || !strings.EqualFold(p.Requirement(), name))
	})
	if len(found) == 0 {
		return nil, usagef("%s has no property %q; choose from %s", subject.Name, name, scenario.Join(subject.Properties()))
	}
	return found, nil
}

// fileName refuses at once what would fail only after a search.
func fileName(name *string) func(string) error {
	return func(text string) error {
		if info, err := os.Stat(text); text == "" || err == nil && !info.Mode().IsRegular() {
			return errors.New("it must name an ordinary file")
		}
		*name = text
		return nil
	}
}
