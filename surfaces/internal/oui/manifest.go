package oui

import "encoding/json"

// NoParams is the schema of an action that declares none.
const NoParams = `{"type":"object","properties":{}}`

// A Manifest is a surface as it is sent.
type Manifest struct {
	ID           string        `json:"id"`
	Name         string        `json:"name"`
	Description  string        `json:"description"`
	Actions      []Action      `json:"actions"`
	Observations []Observation `json:"observations,omitempty"`
}

// An Action is an action as a manifest has it.
type Action struct {
	ID          string          `json:"id"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description"`
	Input       json.RawMessage `json:"input"`
	Effect      string          `json:"effect,omitempty"`
	Confirm     bool            `json:"confirm,omitempty"`
	Async       bool            `json:"async,omitempty"`
}

// An Observation is an observation as a manifest has it.
type Observation struct {
	ID              string          `json:"id"`
	Description     string          `json:"description"`
	Schema          json.RawMessage `json:"schema"`
	UpdateFrequency string          `json:"updateFrequency,omitempty"`
}
