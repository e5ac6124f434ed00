package apps

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/surfaces"
)

// cardText says what a call would send, and what the application will make of it.
func (a *Action) cardText(ctx context.Context, params json.RawMessage) string {
	lines := []string{fmt.Sprintf("Send %s to %s", shorten(a.declared.ID, nameChars), a.remote.owner)}
	if a.takesFiles() {
		for _, name := range a.remote.registry.fileNames(ctx, params) {
			lines = append(lines, "It may fetch your file "+shorten(name, summaryChars))
		}
	}
	if a.declared.Effect == surfaces.EffectTransaction {
		lines = append(lines, "It says that this cannot be undone")
	}
	if !a.remote.isMCP && (surfaces.Intent{Effect: a.declared.Effect, Confirm: a.declared.Confirm}).NeedsApproval() {
		lines = append(lines, "It wants your confirmation there too")
	}
	return strings.Join(append(lines, jsonfmt.Indent(params)), "\n")
}

// fileNames names the attachments whose ids are among the params, as an id tells the user nothing.
func (r *Registry) fileNames(ctx context.Context, params json.RawMessage) (names []string) {
	var members map[string]json.RawMessage
	if json.Unmarshal(params, &members) != nil {
		return nil
	}
	for _, param := range slices.Sorted(maps.Keys(members)) {
		ids := make([]string, 1)
		if json.Unmarshal(members[param], &ids[0]) != nil && json.Unmarshal(members[param], &ids) != nil {
			continue
		}
		for _, id := range ids {
			for _, p := range r.attached() {
				if file, err := p.attachment(ctx, id); err == nil {
					names = append(names, file.Name)
					break
				}
			}
		}
	}
	return names
}
