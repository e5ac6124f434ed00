// Package policy decides whether an agent's call runs, asks or is refused, from
// the mode and the user's rules. docs/permissions.md describes both.
package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/workspace"
)

// A Mode is how much runs without asking.
type Mode string

// Deny rules hold in every mode.
const (
	Plan  Mode = "plan"  // no writes and no commands
	Ask   Mode = "ask"   // asks for what no rule allows
	Edits Mode = "edits" // as Ask, but ordinary files in the workspace may be written
	All   Mode = "all"   // asks only where a deny rule could be slipped past
)

// A Scope is where a rule is kept.
type Scope string

// Config rules change only with the config file.
const (
	Conversation Scope = "conversation"
	Project      Scope = "project"
	Config       Scope = "config"
)

// A Rule allows or denies one kind of call.
type Rule struct {
	Text  string // such as "run go test *"
	Deny  bool
	Scope Scope
}

// Options configure a policy.
type Options struct {
	Workspace *workspace.Workspace
	Mode      Mode // Ask if empty
	// File holds the rules of every project. If empty, they last until exit.
	File string
	// Previous, if set, is the policy that this one replaces. Its deny rules hold while File is damaged.
	Previous *Policy
	// Allow and Deny are the rules from the config file.
	Allow, Deny []string
	// Sandboxes bound what any mode or rule allows. It may be nil.
	Sandboxes *sandbox.Stack
	// OnChange is called when the mode or the rules change. It must not block.
	OnChange func()
}

// A Policy is safe for concurrent use.
type Policy struct {
	ws       *workspace.Workspace
	boxes    *sandbox.Stack
	onChange func()
	mode     atomic.Pointer[Mode]
	// current is replaced whole, so that readers never wait for the disk.
	current atomic.Pointer[ruleSet]

	mu    sync.Mutex
	store store
	lists map[Scope]list
}

// A list is the rules of one scope, as they are saved.
type list struct {
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// New fails on a rule that is not valid, and on a damaged file.
func New(options Options) (*Policy, error) {
	mode := cmp.Or(options.Mode, Ask)
	if !slices.Contains([]Mode{Plan, Ask, Edits, All}, mode) {
		return nil, fmt.Errorf("there is no approval mode %q; use plan, ask, edits or all", mode)
	}
	config := list{slices.Clone(options.Allow), slices.Clone(options.Deny)}
	if err := config.check(); err != nil {
		return nil, err
	}
	p := &Policy{ws: options.Workspace, boxes: options.Sandboxes, onChange: options.OnChange}
	p.store = store{path: options.File, project: options.Workspace.Dir}
	project, err := p.store.load()
	if previous := options.Previous; err != nil && previous != nil {
		previous.mu.Lock()
		project = list{Deny: slices.Clone(previous.lists[Project].Deny)}
		previous.mu.Unlock()
	} else if err != nil {
		return nil, err
	}
	p.mode.Store(&mode)
	p.lists = map[Scope]list{Config: config}
	p.set(Project, project)
	return p, nil
}

// Mode returns the current mode.
func (p *Policy) Mode() Mode { return *p.mode.Load() }

// SetMode applies to the calls that are judged from now on.
func (p *Policy) SetMode(mode Mode) {
	if *p.mode.Swap(&mode) != mode {
		p.changed()
	}
}

// Rules lists the conversation's rules, then the project's, then the config's.
func (p *Policy) Rules() []Rule {
	var rules []Rule
	for _, r := range p.reloadedRules().rules {
		rules = append(rules, r.Rule)
	}
	return rules
}

// Add keeps a rule for the conversation or the project.
func (p *Policy) Add(rule Rule) error {
	if err := Check(rule.Text); err != nil {
		return err
	}
	return p.edit(rule, func(texts []string) ([]string, error) {
		if slices.Contains(texts, rule.Text) {
			return texts, nil
		}
		return append(texts, rule.Text), nil
	})
}

// Revoke removes a rule that Rules listed.
func (p *Policy) Revoke(rule Rule) error {
	return p.edit(rule, func(texts []string) ([]string, error) {
		if !slices.Contains(texts, rule.Text) {
			return nil, fmt.Errorf("the %s has no rule %q", rule.Scope, rule.Text)
		}
		return slices.DeleteFunc(texts, func(text string) bool { return text == rule.Text }), nil
	})
}

func (p *Policy) edit(rule Rule, change func([]string) ([]string, error)) error {
	if rule.Scope != Conversation && rule.Scope != Project {
		return errors.New("only the rules of a conversation or a project can be changed here; " +
			"edit the config file for the others")
	}
	apply := func(l list) (_ list, err error) {
		texts := &l.Allow
		if rule.Deny {
			texts = &l.Deny
		}
		*texts, err = change(slices.Clone(*texts))
		return l, err
	}
	if rule.Scope == Project && p.store.path != "" {
		defer p.reloadedRules()
		return p.store.update(apply) // without mu, as it waits for the disk and for other copanes
	}
	defer p.changed()
	p.mu.Lock()
	defer p.mu.Unlock()
	edited, err := apply(p.lists[rule.Scope])
	if err == nil {
		p.set(rule.Scope, edited)
	}
	return err
}

// Save returns the conversation's rules for Load, or nil if there are none.
func (p *Policy) Save() json.RawMessage {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lists[Conversation]
	if l.empty() {
		return nil
	}
	saved, _ := json.Marshal(l) // strings always encode
	return saved
}

// Load takes in what Save returned, which may be nil.
func (p *Policy) Load(saved json.RawMessage) error {
	if len(saved) == 0 {
		return nil
	}
	var l list
	if err := cmp.Or(json.Unmarshal(saved, &l), l.check()); err != nil {
		return fmt.Errorf("this conversation's saved rules cannot be read, so none of them applies: %w", err)
	}
	defer p.changed()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.set(Conversation, l)
	return nil
}

// Hidden reports whether a deny rule covers reading a resolved path.
func (p *Policy) Hidden(abs string) bool {
	return p.current.Load().denyPath(abs, false) != nil
}

// reloadedRules loads what another copane has added or revoked. While the file is
// damaged, its last deny rules hold and its allow rules do not.
func (p *Policy) reloadedRules() *ruleSet {
	p.mu.Lock()
	stale := p.store.stale()
	if stale {
		project, err := p.store.load()
		if err != nil {
			project = list{Deny: p.lists[Project].Deny}
		}
		p.set(Project, project)
	}
	p.mu.Unlock()
	if stale {
		p.changed()
	}
	return p.current.Load()
}

// set takes rules that have been checked.
func (p *Policy) set(scope Scope, l list) {
	p.lists[scope] = l
	set := &ruleSet{}
	for _, scope := range []Scope{Conversation, Project, Config} {
		for _, text := range p.lists[scope].Deny {
			set.add(Rule{Text: text, Deny: true, Scope: scope}, p.ws)
		}
		for _, text := range p.lists[scope].Allow {
			set.add(Rule{Text: text, Scope: scope}, p.ws)
		}
	}
	p.current.Store(set)
}

func (p *Policy) changed() {
	if p.onChange != nil {
		p.onChange()
	}
}

func (l list) empty() bool { return len(l.Allow)+len(l.Deny) == 0 }

func (l list) check() error {
	for _, text := range slices.Concat(l.Allow, l.Deny) {
		if err := Check(text); err != nil {
			return err
		}
	}
	return nil
}
