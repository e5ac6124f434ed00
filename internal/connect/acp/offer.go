package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/sys/channel"
)

// A selector is a setting of a session that takes one of several values.
type selector struct {
	// configID names it to session/set_config_option. It is empty for one that has a method of its own.
	configID string
	current  string
	choices  []choice
}

type choice struct{ id, name, description string }

// first returns the first of the ids that is on offer, or "".
func (s selector) first(ids ...string) string {
	for _, id := range ids {
		if slices.ContainsFunc(s.choices, func(c choice) bool { return c.id == id }) {
			return id
		}
	}
	return ""
}

func (s selector) nameOf(id string) string {
	if i := slices.IndexFunc(s.choices, func(c choice) bool { return c.id == id }); i >= 0 {
		return cmp.Or(s.choices[i].name, id)
	}
	return id
}

// An offer is what the agent has said of a session's settings and commands.
type offer struct {
	session     wire.SessionId
	mode, model selector
	// collaboration is where Codex keeps its plan mode, apart from the mode that says when it asks.
	collaboration selector
	commands      []wire.AvailableCommand

	firstMode   string // the one that it opened in
	modeReports int
	userMode    policy.Mode // the one that it was last made to follow
	modeResets  int         // since the last prompt, or the last change of userMode

	editedUnasked bool // it has changed a file of the workspace without asking
	ranUnasked    bool // it has run a command without asking, which the gate would not have allowed so
}

// sessionSettings is the part that the answers and updates about a session's
// settings share. The SDK has dropped "models", which Gemini CLI still sends.
type sessionSettings struct {
	SessionID wire.SessionId
	Modes     *wire.SessionModeState
	Models    *struct {
		CurrentModelID  string
		AvailableModels []struct{ ModelID, Name, Description string }
	}
	ConfigOptions []configOption
}

type configOption struct {
	ID, Category string
	CurrentValue json.RawMessage // a string or a boolean
	Options      []configValue
}

// A configValue is a value, or a group of them.
type configValue struct {
	Value, Name, Description string
	Options                  []configValue
}

func choicesOf(values []configValue) (choices []choice) {
	for _, v := range values {
		if v.Options != nil {
			choices = append(choices, choicesOf(v.Options)...)
		} else {
			choices = append(choices, choice{v.Value, v.Name, v.Description})
		}
	}
	return choices
}

func (o *offer) take(settings sessionSettings) {
	if modes := settings.Modes; modes != nil {
		o.mode = selector{current: string(modes.CurrentModeId)}
		for _, m := range modes.AvailableModes {
			o.mode.choices = append(o.mode.choices, choice{string(m.Id), m.Name, deref(m.Description)})
		}
	}
	if models := settings.Models; models != nil {
		o.model = selector{current: models.CurrentModelID}
		for _, m := range models.AvailableModels {
			o.model.choices = append(o.model.choices, choice{m.ModelID, m.Name, m.Description})
		}
	}
	for _, option := range settings.ConfigOptions {
		s := selector{configID: option.ID, choices: choicesOf(option.Options)}
		if json.Unmarshal(option.CurrentValue, &s.current) != nil {
			continue
		}
		switch cmp.Or(option.Category, option.ID) {
		case "mode":
			if o.mode.configID != "" || o.mode.choices == nil {
				o.mode = s
			}
			o.reportMode(s.current)
		case "model":
			o.model = s
		case "collaboration_mode":
			o.collaboration = s
		}
	}
	o.firstMode = cmp.Or(o.firstMode, o.mode.current)
}

func (o *offer) reportMode(id string) {
	o.mode.current = id
	o.modeReports++
}

// offers keeps one for each session, as an update may be read before the answer that opens its session.
type offers struct {
	mu     sync.Mutex
	all    map[wire.SessionId]offer
	active wire.SessionId
}

func (s *offers) edit(id wire.SessionId, change func(*offer)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[wire.SessionId]offer{}
	}
	o := s.all[id]
	o.session = id
	change(&o)
	s.all[id] = o
}

// activate makes a session the one that the user's mode and choice of model apply to.
func (s *offers) activate(id wire.SessionId) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active = id
}

// current returns the offer of the active session. With none, its session is empty.
func (s *offers) current() offer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all[s.active]
}

// takeSettings reports whether an update was about the session's settings or commands.
func (l *link) takeSettings(note wire.SessionNotification, params json.RawMessage) bool {
	var change func(*offer)
	switch u := note.Update; {
	case u.CurrentModeUpdate != nil:
		change = func(o *offer) { o.reportMode(string(u.CurrentModeUpdate.CurrentModeId)) }
	case l.geminiMode(u) != "":
		change = func(o *offer) { o.reportMode(l.geminiMode(u)) }
	case u.ConfigOptionUpdate != nil:
		var body struct{ Update sessionSettings }
		_ = json.Unmarshal(params, &body) // the SDK has read the same text
		change = func(o *offer) { o.take(body.Update) }
	case u.AvailableCommandsUpdate != nil:
		change = func(o *offer) { o.commands = u.AvailableCommandsUpdate.AvailableCommands }
		defer channel.Signal(l.listed)
	default:
		return false
	}
	l.offers.edit(note.SessionId, change)
	l.agent.ModeChanged()
	return true
}
