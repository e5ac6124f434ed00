package policy

import (
	"fmt"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const sandboxAdvice = ". No approval can change that. Do not try another way to the same end; " +
	"tell the user what you need"

// confine denies what lies beyond the sandbox, in every mode and whatever the rules allow.
func (j *judgement) confine(needs []surfaces.Need) {
	for _, need := range needs {
		switch write := need.Access == surfaces.AccessWrite; {
		case j.denial != "":
		case need.Access == surfaces.AccessFetch && !j.box.Fetches():
			j.denial = "the sandbox does not allow fetching, as its webSearch is off" + sandboxAdvice
		case need.Access == surfaces.AccessRead || write:
			if err := j.box.Check(need.Target, write); err != nil {
				j.denial = fmt.Sprintf("%s %v%s", j.ws.At(need.Target).Name, err, sandboxAdvice)
			}
		}
	}
}

// confinedLine judges a line that the sandbox lets run unasked. Deny rules hold
// as under All, and a secret that the line names and could read still asks.
func (j *judgement) confinedLine(text, dir string) {
	mode := j.mode
	j.mode, j.secretsAsk = All, mode != All
	j.line(text, dir)
	j.mode, j.secretsAsk = mode, false
}

func (j *judgement) exposes(p workspace.Path) bool {
	return j.secretsAsk && p.Secret && j.box.Check(p.Abs, false) == nil
}
