package surfaces

// Narrow returns a gate for an agent that may use only part of this one. An
// action that offers refuses is not listed, described or run there, by any
// name. A surface left with no action is not mounted there at all, unless
// offers accepts it with an empty action id.
//
// The new gate has this one's judge, turns and watchers, and follows what is
// mounted here. What is mounted there is its own, and offers is not asked of it.
func (g *Gate) Narrow(offers func(surfaceID, actionID string) bool) *Gate {
	return &Gate{options: g.options, runtime: g.runtime, watchers: g.watchers, parent: g, offers: offers}
}

func (g *Gate) root() *Gate {
	for g.parent != nil {
		g = g.parent
	}
	return g
}

// inherited returns copies of the parent's mounts, with only the actions on offer.
func (g *Gate) inherited() (mounts []*mount) {
	if g.parent == nil {
		return nil
	}
	for _, whole := range g.parent.serving() {
		part := *whole
		part.actions, part.Actions = nil, nil
		for i, a := range whole.actions {
			if g.offers(whole.ID, a.ID) {
				part.actions, part.Actions = append(part.actions, a), append(part.Actions, whole.Actions[i])
			}
		}
		if len(part.actions) > 0 || g.offers(whole.ID, "") {
			mounts = append(mounts, &part)
		}
	}
	return mounts
}

// same reports whether both come from one call of Mount.
func (m *mount) same(other *mount) bool { return other != nil && m.jobs == other.jobs }
