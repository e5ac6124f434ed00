package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/copane/copane/internal/text/suggest"
)

// An Alias is a function as a voice agent sees it: under another name, with
// top-level fields renamed. The schemas and the confirmation stay the function's.
type Alias struct {
	Alias          string          `yaml:"alias"`
	Function       string          `yaml:"function"`
	InputMappings  []InputMapping  `yaml:"inputMappings"`
	OutputMappings []OutputMapping `yaml:"outputMappings"`

	at string // its key in the file
}

// An InputMapping gives a function's parameter the name that the model uses.
type InputMapping struct {
	Argument  string `yaml:"argument"`
	Parameter string `yaml:"parameter"`
}

// An OutputMapping gives a field of a function's answer the name that the model sees.
type OutputMapping struct {
	Field  string `yaml:"field"`
	Result string `yaml:"result"`
}

// Renames returns the model's names by the function's own, for the input and the output.
func (t Alias) Renames() (input, output map[string]string) {
	input, output = map[string]string{}, map[string]string{}
	for _, m := range t.InputMappings {
		input[m.Parameter] = m.Argument
	}
	for _, m := range t.OutputMappings {
		output[m.Field] = m.Result
	}
	return input, output
}

func (a *Agent) checkAliases(c *checker) {
	named := map[string]bool{}
	for i := range a.Voice.Tools {
		t := &a.Voice.Tools[i]
		t.at = fmt.Sprint("voice.tools.", i)
		if !isToolName(t.Alias) {
			c.fault(t.at+".alias", "%q is not a tool's name; use 2 to %d of a-z, 0-9 and _, as in find_order", t.Alias, maxToolName)
		} else if named[t.Alias] {
			c.fault(t.at+".alias", "another tool has the alias %s; rename one", t.Alias)
		}
		named[t.Alias] = true
		if t.Function == "" {
			c.fault(t.at, "an alias needs a function")
		} else if !slices.Contains(a.ManagedFunctions, t.Function) {
			a.lines[fmt.Sprint("managedFunctions.", len(a.ManagedFunctions))] = a.lines[t.at+".function"]
			a.ManagedFunctions = append(a.ManagedFunctions, t.Function)
		}
		input, output := t.Renames()
		if _, blank := input[""]; blank || len(input) < len(t.InputMappings) {
			c.fault(t.at+".inputMappings", "each mapping needs a parameter, and one that no other has")
		}
		if _, blank := output[""]; blank || len(output) < len(t.OutputMappings) {
			c.fault(t.at+".outputMappings", "each mapping needs a field, and one that no other has")
		}
	}
}

// CheckAlias checks an alias against its function as that is now, which is nil
// if it cannot be had, and against the names of the other tools.
func (a *Agent) CheckAlias(t Alias, f *Function, taken []string) error {
	c := checker{source: &a.source}
	if slices.Contains(taken, t.Alias) {
		c.fault(t.at+".alias", "another tool is named %s; choose another alias", t.Alias)
	}
	if f != nil {
		input, output := t.Renames()
		checkRenames(&c, t.at+".inputMappings", input, f.InputSchema, "inputSchema of "+t.Function)
		checkRenames(&c, t.at+".outputMappings", output, f.OutputSchema, "outputSchema of "+t.Function)
	} else if t.Function != "" {
		c.fault(t.at+".function", "there is no valid function %q; define it in functions/%s.yaml, beside the agents folder", t.Function, t.Function)
	}
	return errors.Join(c.faults...)
}

func checkRenames(c *checker, at string, renames map[string]string, schema json.RawMessage, where string) {
	var shape struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(schema, &shape) // any other shape has no fields to rename
	fields := slices.Sorted(maps.Keys(shape.Properties))
	for _, from := range slices.Sorted(maps.Keys(renames)) {
		switch {
		case from == "":
		case len(fields) == 0:
			c.fault(at, "the %s declares no properties, so %q cannot be renamed", where, from)
		case shape.Properties[from] == nil:
			c.fault(at, "%q is not a top-level property in the %s; %s", from, where, suggest.Hint(from, fields))
		case renames[from] == "":
			c.fault(at, "the mapping of %q gives no new name", from)
		}
	}
	owners := map[string]string{}
	for _, field := range fields {
		name, renamed := renames[field]
		if !renamed {
			name = field
		}
		if other, taken := owners[name]; taken && name != "" {
			c.fault(at, "%q and %q would both be called %q; rename one", other, field, name)
		}
		owners[name] = field
	}
}
