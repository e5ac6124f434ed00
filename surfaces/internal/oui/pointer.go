package oui

import (
	"errors"
	"strings"
)

// At returns the part of v that an RFC 6901 pointer names.
func At(v Value, pointer string) (part Value, found bool, err error) {
	if pointer == "" {
		return v, true, nil
	}
	if pointer[0] != '/' {
		return nil, false, errors.New(`a JSON Pointer is empty or starts with "/"`)
	}
	for step := range strings.SplitSeq(pointer[1:], "/") {
		step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		if list, ok := v.([]Value); ok && arrayIndex(step) < uint64(len(list)) {
			v = list[arrayIndex(step)]
		} else if AsObject(v).Has(step) {
			v = AsObject(v).Get(step)
		} else {
			return nil, false, nil
		}
	}
	return v, true, nil
}

func pointerStep(key string) string {
	return "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}
