package postgres_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/sim/simpg/internal/realpg"
)

const seats = `
CREATE TABLE seat (id int PRIMARY KEY, holder text, n int NOT NULL DEFAULT 0, until timestamptz);
INSERT INTO seat VALUES (1), (2);
CREATE SEQUENCE ticket;`

type driver interface {
	send(who byte, sql string)
	hangUp(who byte)
	cancel(who byte)
	sleep(time.Duration)
	observe(who byte, wanted string) []string
}

func expand(who byte, sql string) string {
	return strings.NewReplacer(
		"TAKE", "UPDATE seat SET holder = '"+strings.ToLower(string(who))+"' WHERE id = 1 AND holder IS NULL",
		"STEAL", "ON CONFLICT (id) DO UPDATE SET holder = excluded.holder WHERE seat.holder IS NULL",
		"LOCKROW", "SELECT id FROM seat WHERE id = 1 FOR UPDATE",
		"INSERT", "INSERT", // which has SER in it
		"RR", "BEGIN ISOLATION LEVEL REPEATABLE READ", "CURRENT", "CURRENT",
		"SER", "BEGIN ISOLATION LEVEL SERIALIZABLE",
	).Replace(sql)
}

func variant(text string, i int) string {
	variants := strings.Split(text, " | ")
	return strings.TrimSpace(variants[min(i, len(variants)-1)])
}

func play(t *testing.T, d driver, lines []string, i int) {
	for _, line := range lines {
		action, wanted, judged := strings.Cut(line, "=>")
		wanted, free := strings.CutPrefix(wanted, "?")
		verb, rest, _ := strings.Cut(action, " ")
		if rest = variant(rest, i); strings.HasPrefix(rest, "cancel ") {
			verb, rest, _ = strings.Cut(rest, " ")
		}
		switch length, err := time.ParseDuration(rest); {
		case verb == "sleep" && err == nil:
			d.sleep(length)
		case verb == "close":
			d.hangUp(rest[0])
		case verb == "cancel":
			d.cancel(rest[0])
		case rest != "":
			d.send(verb[0], expand(verb[0], rest))
		}
		if wanted = variant(wanted, i); len(verb) > 1 {
			continue
		}
		got := d.observe(verb[0], wanted)
		if judged && (!slices.Contains(got, wanted) || len(got) > 1 && !free) || !judged && (len(got) > 1 || got[0] == waits || got[0][0] <= '9') {
			t.Fatalf("%s\ngot %q", line, got)
		}
	}
}

func eachCase(t *testing.T, start func(*testing.T) driver) {
	data, err := os.ReadFile("testdata/observed.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range strings.Split(strings.ReplaceAll(string(data), "\r", ""), "\ncase ")[1:] {
		lines, variants := strings.Split(strings.TrimSpace(text), "\n"), 1
		for _, line := range lines {
			for part := range strings.SplitSeq(line, "=>") {
				variants = max(variants, strings.Count(part, " | ")+1)
			}
		}
		for i := range variants {
			t.Run(lines[0], func(t *testing.T) { play(t, start(t), lines[1:], i) })
		}
	}
}

func TestObserved(t *testing.T) {
	eachCase(t, func(t *testing.T) driver { return simulate(t, seats) })
}

// The cases sleep in real time, and each needs a database of its own, so this runs only at full size.
func TestObservedOnTheRealServer(t *testing.T) {
	if size(0, 1) == 0 {
		t.Skip("it takes half a minute: set LOCKSIM_RELEASE=1")
	}
	server := realpg.Start(t)
	eachCase(t, func(t *testing.T) driver { return attach(t, server.Database(t), seats) })
}
