package surfaces

// Narrow returns a gate for an agent that may use only part of this one. An
// action that offers refuses is not listed, described or run there, by any
// name. A surface left with no action is not mounted there at all, unless
// offers accepts it with an empty action id.
//
// The new gate has this one's judge, turns and watchers, and follows what is
// mounted here. What is mounted there is its own, and offers is not asked of it.
func (g *Gate) Narrow(offers func(surfaceID, actionID string) bool) *Gate {
	narrow := &Gate{runtime: g.runtime, watchers: g.watchers, offers: offers}
	narrow.parent.Store(g)
	return narrow
}

// Follow makes a gate from [NewGate] stand for another, in place of any that it
// followed before: it serves what is mounted there, with that gate's [Options].
// Its own turns, watchers and answers last through the change, and a call that
// failed unrun across it is made again. A gate has at most one follower.
func (g *Gate) Follow(other *Gate) {
	other.watchers.follower.Store(g.watchers)
	g.parent.Store(other)
	g.Changed()
}

// root is the gate whose options hold.
func (g *Gate) root() *Gate {
	if parent := g.parent.Load(); parent != nil {
		return parent.root()
	}
	return g
}

// turnKeeper is the nearest gate that NewGate made.
func (g *Gate) turnKeeper() *Gate {
	for g.offers != nil {
		g = g.parent.Load()
	}
	return g
}

// inherited returns copies of the parent's mounts, with only the actions on offer.
func (g *Gate) inherited() (mounts []*mount) {
	parent := g.parent.Load()
	switch {
	case parent == nil:
		return nil
	case g.offers == nil:
		return parent.serving()
	}
	for _, whole := range parent.serving() {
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
