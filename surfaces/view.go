package surfaces

import "slices"

// A view is the surfaces that one caller can see, at one moment.
type view struct {
	mounts  []*mount
	runtime *mount
}

// view leaves out the surfaces that sees refuses, if it is not nil.
func (g *Gate) view(sees func(surfaceID string) bool) view {
	hidden := func(m *mount) bool { return sees != nil && !sees(m.ID) }
	return view{slices.DeleteFunc(g.serving(), hidden), g.runtime}
}

func (f *flow) view() view { return f.gate.view(f.request.Sees) }

func (v view) mounted(id string) *mount {
	if id == runtimeID {
		return v.runtime
	}
	for _, m := range v.mounts {
		if m.ID == id {
			return m
		}
	}
	return nil
}

func (v view) find(surfaceID, actionID string) (*mount, *action, error) {
	m := v.mounted(surfaceID)
	if m == nil {
		return nil, nil, failure(CodeSurfaceNotMounted, "There is no surface %q. The surfaces are: %s.", surfaceID, v.surfaceIDs())
	}
	a := m.action(actionID)
	if a == nil {
		ids := listOf(m.Actions, func(a Action) string { return a.ID })
		return nil, nil, failure(CodeActionNotFound, "%s has no action %q. Its actions are: %s.", m.ID, actionID, ids)
	}
	return m, a, nil
}

func (v view) surfaceIDs() string {
	return listOf(v.mounts, func(m *mount) string { return m.ID })
}
