package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/workspace"
)

const maxRuleBytes = 1000

// The first word of a rule.
const (
	verbRun    = "run"
	verbRead   = "read"
	verbWrite  = "write"
	verbFetch  = "fetch"
	verbAction = "action"
)

// A rule is a Rule that is ready to match. Its verb says which field is set.
type rule struct {
	Rule
	verb   string
	target string

	words  pattern
	paths  []pattern
	host   host
	action glob
	// prefix is a deny rule without its ":*", which in other tools stands for any arguments.
	prefix *rule
}

// Check reports what is wrong with a rule's text, if anything.
func Check(rule string) error {
	_, err := parse(rule)
	return err
}

func parse(text string) (*rule, error) {
	verb, target, _ := strings.Cut(strings.TrimSpace(text), " ")
	r := &rule{verb: verb, target: strings.TrimSpace(target)}
	var err error
	switch {
	case len(text) > maxRuleBytes:
		return nil, fmt.Errorf("a rule may be at most %d bytes long", maxRuleBytes)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		err = errors.New("it must be one line of plain text")
	case r.target == "" || !slices.Contains([]string{verbRun, verbRead, verbWrite, verbFetch, verbAction}, verb):
		err = errors.New(`write run, read, write, fetch or action and then what it covers, as in "run go test *"`)
	case verb == verbRun:
		r.words, err = parseWords(r.target)
	case verb == verbFetch:
		r.host, err = parseHost(r.target)
	case verb == verbAction:
		r.action = shell.SplitStars(r.target)
		if strings.Contains(r.target, " ") || !strings.ContainsAny(r.target, ".*") {
			err = errors.New(`name a surface and an action, as in "action run.stop_command"`)
		}
	default:
		err = checkPath(r.target)
	}
	if err != nil {
		return nil, fmt.Errorf("the rule %q is not valid: %w", text, err)
	}
	return r, nil
}

type ruleSet struct{ rules []*rule }

func (s *ruleSet) add(given Rule, ws *workspace.Workspace) {
	r, err := parse(given.Text)
	if err != nil {
		return
	}
	if r.Rule = given; r.verb == verbRead || r.verb == verbWrite {
		r.paths = pathPatterns(r.target, r.Deny, ws)
		if r.Deny && startsAtWorkspace(r.target) {
			r.paths = append(r.paths, pathPatterns("."+r.target, true, ws)...)
		}
	}
	if text, cut := strings.CutSuffix(given.Text, ":*"); cut && r.Deny && r.verb == verbRun {
		r.prefix, _ = parse(text) // if that is no rule, only the words as written count
	}
	s.rules = append(s.rules, r)
}

// startsAtWorkspace reports whether a path such as /private is written as in a
// .gitignore: the disk has no such folder at its top.
func startsAtWorkspace(target string) bool {
	rest, rooted := strings.CutPrefix(target, "/")
	first, _, _ := strings.Cut(rest, "/")
	if !rooted {
		return false
	}
	_, err := os.Lstat("/" + first)
	return errors.Is(err, fs.ErrNotExist)
}

func (s *ruleSet) find(deny bool, verb string, covers func(*rule) bool) *rule {
	for _, r := range s.rules {
		if r.Deny == deny && r.verb == verb && covers(r) {
			return r
		}
	}
	return nil
}

func (s *ruleSet) denying(verb string, covers func(*rule) bool) *rule {
	return s.find(true, verb, covers)
}

func (s *ruleSet) allows(verb string, covers func(*rule) bool) bool {
	return s.find(false, verb, covers) != nil
}

func always(*rule) bool { return true }
