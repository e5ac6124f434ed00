package ui

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/ui/internal/keymap"
)

// bindKeys takes in the user's keys. Every fault is placed in the settings file.
func (v *chatView) bindKeys() error {
	settings := v.options.Settings
	v.keys = keymap.Map{}
	var faults []error
	for _, id := range slices.Sorted(maps.Keys(settings.Keys)) {
		fault := func(err error) { faults = append(faults, settings.Fault("keys."+id, err)) }
		if v.byID[id].ID == "" {
			hint := "docs/keys.md lists the names, as does help (F1) in a wide window"
			if closest := suggest.Closest(id, slices.Sorted(maps.Keys(v.byID))); closest != "" {
				hint = fmt.Sprintf("did you mean %q?", closest)
			}
			fault(fmt.Errorf("there is no command %q; %s", id, hint))
		}
		v.keys[id] = []string{}
		for _, written := range settings.Keys[id] {
			switch key, err := keymap.Parse(written); {
			case err != nil:
				fault(err)
			case strings.HasPrefix(id, "approval.") && (keymap.Types(key) || key == "ctrl+j"):
				fault(fmt.Errorf("%q comes up in typing, so it cannot answer an approval; use a chord such as ctrl+y", written))
			default:
				v.keys[id] = append(v.keys[id], key)
			}
		}
	}
	if len(faults) > 0 {
		return app.InputError{Err: errors.Join(faults...)}
	}
	return nil
}
