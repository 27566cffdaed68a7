package mutation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestMutatorOnASmallLock(t *testing.T) {
	const lock = "package lock\n" +
		"import (\"context\"; \"errors\"; \"time\")\n" +
		"const free = `if redis.call('GET', KEYS[1]) == ARGV[1] then end`\n" +
		"func send(context.Context, string, time.Duration) error { return nil }\n" +
		`func Free(ctx context.Context, ttl time.Duration) error {
	if ttl <= 0 {
		return errors.New("bad input")
	}
	err := send(ctx, "first", ttl)
	if err != nil {
		return send(ctx, free, time.Second)
	}
	return nil
}`
	m := Mutator{Importer: compiled(t, Support)}
	mutated, err := m.Package(map[string]string{"lock.go": lock}, "lock.go")
	must(t, err)
	var names []string
	for _, mutant := range m.Mutants {
		names = append(names, strings.TrimPrefix(mutant.Name, "lock.go "))
	}
	// The guard is left alone, and the two calls are not swapped, since that would not compile.
	want := []string{
		"free: always redis.call('GET', KEYS[1]) == ARGV[1]",
		"free: never redis.call('GET', KEYS[1]) == ARGV[1]",
		"free: flip redis.call('GET', KEYS[1]) == ARGV[1]",
		"Free: halve ttl in send", "Free: triple ttl in send", "Free: never err != nil", "Free: flip err != nil",
	}
	if !slices.Equal(names, want) {
		t.Errorf("the mutants are\n%s", strings.Join(names, "\n"))
	}
	if _, err := m.check(mutated); err != nil || strings.Count(mutated["lock.go"], "mutant.Is(") != 4 || strings.Count(mutated["lock.go"], "mutant.Value(") != 3 {
		t.Errorf("want all of them in code that compiles, got %v\n%s", err, mutated["lock.go"])
	}
}

func TestOnlyTheRepairOfAPairIsMutated(t *testing.T) {
	const pairs = `package cases
func pair(string, func(n int, bug bool) bool) {}
func either(bug, wrong, right bool) bool { return right }
func isEven(n int) bool { return n%2 == 0 }
func unused(n int) bool { return n == 9 }
func TestPairs() {
	pair("one", func(n int, bug bool) bool {
		if bug {
			return n < 1
		}
		return isEven(n)
	})
	pair("two", func(n int, bug bool) bool { return isEven(n) != either(!bug, n < 2, n < 3) })
}`
	m := Mutator{Importer: compiled(t, Support)}
	_, err := m.Package(map[string]string{"a_test.go": pairs}, "a_test.go")
	must(t, err)
	var got []string
	for _, mutant := range m.Mutants {
		got = append(got, fmt.Sprint(strings.TrimPrefix(mutant.Name, "a_test.go "), " ", mutant.Pairs))
	}
	want := []string{"isEven: flip n%2 == 0 [one two]", "two: flip isEven(n) != either(!bug, n < 2, n < 3) [two]", "two: flip n < 2 [two]"}
	if !slices.Equal(got, want) {
		t.Errorf("the mutants are\n%s", strings.Join(got, "\n"))
	}
}
