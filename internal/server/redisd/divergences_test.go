package redisd

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/wire"
)

// testdata/divergences.tsv lists probes that miniredis and Redis answer differently. Here each must
// get Redis 8's answer, unless one of these tables has a piece of its commands.
var (
	refusedProbes = map[string]string{
		"cmsgpack.":   "cmsgpack is not simulated",
		"bit.band":    "bit is not simulated",
		"struct.size": "struct is not simulated",
		"FUNCTION":    "command FUNCTION is not simulated",
		"WAITAOF":     "command WAITAOF is not simulated",
		"IFDEQ":       "command DELEX IFDEQ is not simulated",
		"NOPE":        "command NOPE is not simulated",
	}
	remainingProbes = map[string]string{
		"redis.call('wait',0,0)": "1",                              // the probed server had no replica, and this one has
		"MULTI; SET k a; WAIT":   "+OK; +QUEUED; +QUEUED; [+OK,1]", // likewise: there WAIT speaks for earlier writes only
	}
	// rewrittenProbes puts what the table has in prose into its notation.
	rewrittenProbes = strings.NewReplacer(
		"SET k a with a 5ms deadline; at exactly the deadline millisecond", "SET k a PX 5; {5ms pass};",
		"'a'; 0 (1391 of 1395 samples; 4 were nil; -2)", "+OK; 'a'; 0",
		"SET k a; WAIT 1 200", "{stall}; SET k a; WAIT 1 200; {199ms pass}; {1ms pass}",
		"MULTI; SET k a; WAIT", "{stall}; MULTI; SET k a; WAIT",
		"{its sha1}", "9851144f39f03a0d597a980c5aa79c80cb696891",
		" blocked=true", "",
		"{SetTime(t0)}; ", "",
	)
	sinceEpoch = regexp.MustCompile(`t0\+\d+`)
)

func TestKnownDivergences(t *testing.T) {
	file, err := os.ReadFile("testdata/divergences.tsv")
	if err != nil {
		t.Fatal(err)
	}
	table := sinceEpoch.ReplaceAllStringFunc(rewrittenProbes.Replace(string(file)), func(s string) string {
		ms, _ := strconv.ParseInt(s[len("t0+"):], 10, 64)
		return strconv.FormatInt(epoch.UnixMilli()+ms, 10)
	})
	rows := strings.Split(strings.TrimSpace(table), "\n")[1:]
	if len(rows) != 72 {
		t.Fatalf("read %d rows, want 72", len(rows))
	}
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		class, probe, want := cells[0], cells[1], cells[4]
		t.Run(class, func(t *testing.T) {
			got, err := newWorld(t).probe(probe)
			if refusal := lookUpProbe(refusedProbes, probe); refusal != "" {
				if err == nil || !strings.Contains(err.Error(), refusal) {
					t.Fatalf("%s\ngot error %v, want %q", probe, err, refusal)
				}
				return
			}
			if remaining := lookUpProbe(remainingProbes, probe); remaining != "" {
				want = remaining
			}
			// The table cuts long errors short.
			pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(want), ">", "[^>]*>") + "$"
			if err != nil || !regexp.MustCompile(pattern).MatchString(got) {
				t.Fatalf("%s\n got %s (error %v)\nwant %s", probe, got, err, want)
			}
		})
	}
}

func lookUpProbe(table map[string]string, probe string) string {
	for piece, entry := range table {
		if strings.Contains(probe, piece) {
			return entry
		}
	}
	return ""
}

func (w *world) probe(probe string) (string, error) {
	var values []wire.Value
	for _, args := range parse(probe) {
		in := w.request('A', args)
		switch first := args[0]; {
		case first == "client2:":
			in = w.request('B', args[1:])
		case first == "{stall}":
			w.do("stall")
			continue
		case first[0] == '{':
			in = w.input("elapse " + first[1:])
		}
		out, err := w.try(in)
		if err != nil {
			return "", err
		}
		for _, r := range out.Replies {
			values = append(values, r.Values...)
		}
	}
	return join(values, "; ", exact), nil
}
