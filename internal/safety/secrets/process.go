package secrets

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// process holds the secrets that belong to no folder.
var process struct {
	sync.Mutex
	keys, keyVariables []string
	indexes            *processIndexes // nil until it is needed
}

type processIndexes struct{ environment, own *index }

// AddKey makes one of copane's own keys known. It is masked from then on.
func AddKey(key string) {
	process.Lock()
	defer process.Unlock()
	if !slices.Contains(process.keys, key) {
		process.keys, process.indexes = append(process.keys, key), nil
	}
}

// AddSetting is AddKey for a header or a variable in the settings, if its name says that it holds a key.
func AddSetting(name, value string) {
	if kindOf(name) >= keyName {
		AddKey(value[schemeBytes(value):])
	}
}

// AddKeyVariables names environment variables that hold copane's own keys.
func AddKeyVariables(names ...string) {
	process.Lock()
	defer process.Unlock()
	process.keyVariables, process.indexes = append(process.keyVariables, names...), nil
}

func processValues() *processIndexes {
	process.Lock()
	defer process.Unlock()
	if process.indexes != nil {
		return process.indexes
	}
	keys := slices.Clone(process.keys)
	for _, name := range process.keyVariables {
		keys = append(keys, strings.TrimSpace(os.Getenv(name)))
	}
	var values []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		values = append(values, shapesIn(value)...)
		if kind := kindOf(name); kind >= hintedName && isSecretValue(kind, value) {
			values = append(values, strings.Fields(value)...)
		}
	}
	// Local servers take any word for a key, and people give them such as "ollama" or "not-needed".
	keys = slices.DeleteFunc(keys, func(key string) bool { return !isSecretValue(keyName, key) })
	process.indexes = &processIndexes{environment: newIndex(values), own: newIndex(keys)}
	return process.indexes
}
