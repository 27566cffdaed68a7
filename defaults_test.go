package locksim_test

import (
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
)

func TestFixedElectionsAndJobsPassTheDefaultCheck(t *testing.T) {
	for _, c := range []struct {
		subject string
		require []model.Property // of an election that, by design, promises less than the default
	}{
		{subject: "fixed/leader"},
		{subject: "fixed/settlement"},
		{subject: "fixed/election-tick-row"},
		{"fixed/election-tick-retry", []model.Property{model.Takeover}},
		{"fixed/election-lease", []model.Property{model.Takeover}},
	} {
		t.Run(c.subject, func(t *testing.T) {
			effort.Long(t)
			subject, err := catalog.Find(c.subject)
			if err != nil {
				t.Fatal(err)
			}
			if subject.Election != nil {
				subject.Election.Require = c.require
			}
			locksim.Check(t, subject.Public(catalog.Row{}))
		})
	}
}
