// Package doctor checks what copane depends on, and says how to fix it.
package doctor

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/copane/copane/internal/text/termtext"
)

// A Status says how much a finding matters.
type Status string

// Only Broken keeps copane from its work.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Broken  Status = "broken"
)

// A Finding is the outcome of one check. Scripts rely on its JSON names.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix is the next step, unless Detail already holds it.
	Fix string `json:"mend,omitempty"`
}

// A Section holds the findings about one thing.
type Section struct {
	Name     string    `json:"name"`
	Findings []Finding `json:"findings"`
}

// A Report is all that was found.
type Report []Section

func ok(check, detail string) Finding { return Finding{check, OK, detail, ""} }

func warning(check, detail, fix string) Finding { return Finding{check, Warning, detail, fix} }

// broken is for our own errors, which name the next step.
func broken(check string, err error) Finding { return Finding{check, Broken, err.Error(), ""} }

// Count returns the number of findings with a status.
func (r Report) Count(status Status) (n int) {
	for _, section := range r {
		for _, f := range section.Findings {
			if f.Status == status {
				n++
			}
		}
	}
	return n
}

// String returns the report as text that is safe for a terminal.
func (r Report) String() string {
	const nameWidth = 14
	marks := map[Status]string{OK: "ok", Warning: "warning", Broken: "BROKEN"}
	var b strings.Builder
	for _, section := range r {
		fmt.Fprintln(&b, section.Name)
		for _, f := range section.Findings {
			lines := strings.Split(termtext.Clean(f.Detail), "\n")
			if f.Fix != "" {
				lines = append(lines, "fix: "+termtext.Line(f.Fix))
			}
			lead := fmt.Sprintf("  %-7s  %-*s ", marks[f.Status], nameWidth, f.Check)
			fmt.Fprintln(&b, lead+strings.Join(lines, "\n"+termtext.Spaces(len(lead))))
		}
		fmt.Fprintln(&b)
	}
	warnings := english.Plural(r.Count(Warning), "warning", "")
	if n := r.Count(Broken); n > 0 {
		return fmt.Sprintf("%s%d broken, %s.\n", &b, n, warnings)
	}
	return fmt.Sprintf("%sNothing is broken; %s.\n", &b, warnings)
}

// quote makes a path one word of a command to be typed.
func quote(path string) string {
	if !strings.ContainsAny(path, " \t\n'\"$`*?[]{}()<>|&;#!") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
