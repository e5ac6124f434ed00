package surfaces

// An Identity selects a caller's rights, such as its sandbox. The program gives it, and no caller
// can choose its own. A caller's name is only a label, which decides nothing.
//
// A request with neither is from [OwnAgent]. One with a label alone keeps the empty identity, so
// that a judge can refuse a caller whose identity was forgotten.
type Identity string

// A program may make up more identities.
const (
	// OwnAgent is the conversation's own agent, and its sub-agents.
	OwnAgent Identity = "own"
	// Peer is any other program, whatever it calls itself.
	Peer Identity = "peer"
)

func identify(identity Identity, label string) Identity {
	if identity == "" && label == "" {
		return OwnAgent
	}
	return identity
}
