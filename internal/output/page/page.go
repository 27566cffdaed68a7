// Package page renders reports as one self-contained HTML file.
//
// Text from the code under test reaches it only through html/template.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
)

// ScheduleFile is the name under which the page tells its reader to save a schedule.
const ScheduleFile = "story.txt"

// Row is a line of the verdict table: one subject under one set of faults.
type Row struct {
	Subject, About, Faults string
	Note                   string // on how to read the subject's verdicts; optional
	Replay                 string // the command that replays a schedule saved as ScheduleFile
	Report                 *report.Report
}

//go:embed assets
var assets embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"text":    render.Printable,
	"who":     render.Who,
	"owner":   render.Owner,
	"replica": render.Replica,
	"scope":   render.Scope,
	"file":    func() string { return ScheduleFile },
}).ParseFS(assets, "assets/*.tmpl"))

// asset has the line ends that a browser will see, on which a script's hash depends.
func asset(name string) string {
	data, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

type document struct {
	Title     string
	Policy    string
	Style     template.CSS
	Script    template.JS
	Tables    []*table
	Runs      []*run
	Alone     *story // instead of those two
	Porcupine porcupine
}

// Write writes the page. The same rows give the same bytes, as long as the source files that
// their steps quote are the same.
func Write(w io.Writer, rows []Row) error {
	d := document{Title: "locksim report"}
	if len(rows) > 0 && !slices.ContainsFunc(rows, func(r Row) bool { return r.Subject != rows[0].Subject }) {
		d.Title += ": " + rows[0].Subject
	}
	taken := anchors{}
	for _, row := range rows {
		r, err := newRun(row, taken, &d.Porcupine)
		if err != nil {
			return err
		}
		d.Runs = append(d.Runs, r)
	}
	d.Tables = tables(d.Runs)
	return d.write(w)
}

// WriteStory writes a page with one story and no table, for a schedule that was run without a search.
// The command is as Row.Replay.
func WriteStory(w io.Writer, s *report.Story, replay string) (err error) {
	d := document{Title: s.Headline}
	if d.Alone, err = newStory(s, "story", replay, &d.Porcupine); err != nil {
		return err
	}
	return d.write(w)
}

func (d document) write(w io.Writer) error {
	d.Style, d.Script = template.CSS(asset("lanes.css")+asset("page.css")+asset("story.css")), template.JS(asset("page.js"))
	d.Policy = policy(string(d.Script), d.Porcupine.script)
	return templates.ExecuteTemplate(w, "page", d)
}

// policy lets the page load nothing, and run only the given scripts. Porcupine's frame inherits it,
// and sets style attributes.
func policy(scripts ...string) string {
	var hashes []string
	for _, script := range scripts {
		if script == "" {
			continue
		}
		sum := sha256.Sum256([]byte(script))
		hashes = append(hashes, "'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"'")
	}
	return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; script-src " + strings.Join(hashes, " ")
}
