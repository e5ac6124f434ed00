package surfaces

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/copane/copane/surfaces/internal/oui"
)

// grantLife runs from the user's approval. The wait for it has no limit.
const grantLife = 5 * time.Minute

// Grant records that the user has approved a call ahead of its request, which
// then carries the approval and shows no card. It holds for this surface, action
// and params, once, for five minutes, and does not overrule a verdict to deny.
// Call it only on the user's own confirmation, never on an agent's word.
func (g *Gate) Grant(surface, action string, params json.RawMessage) (Approval, error) {
	_, a, err := g.view(nil).find(surface, action)
	if err != nil {
		return Approval{}, err
	}
	valid, err := a.validate(params, true)
	if err != nil {
		return Approval{}, err
	}
	return g.grants.add(binding{action: a, argsHash: oui.ArgsHash(valid)}), nil
}

// A binding is what was approved. An action belongs to one mount, so a grant
// does not pass to a surface that takes over its id.
type binding struct {
	action   *action
	argsHash string
}

type grant struct {
	binding
	expires time.Time
}

type grants struct {
	mu   sync.Mutex
	byID map[string]grant
}

func (g *grants) add(b binding) Approval {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byID == nil {
		g.byID = map[string]grant{}
	}
	g.expire()
	id := rand.Text()
	g.byID[id] = grant{b, time.Now().Add(grantLife)}
	return Approval{ID: id, ArgsHash: b.argsHash}
}

// redeem uses a grant up. One that does not match stays usable.
func (g *grants) redeem(claim Approval, b binding) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.expire()
	held, ok := g.byID[claim.ID]
	if !ok {
		return failure(CodeApprovalRequired, "That approval was never given, is used up or has expired. Send the call without it to ask the user.")
	}
	if held.binding != b || claim.ArgsHash != b.argsHash {
		return failure(CodeApprovalRequired, "That approval was given for another action or other params. Send the call without it to ask the user.")
	}
	delete(g.byID, claim.ID)
	return nil
}

func (g *grants) expire() {
	now := time.Now()
	maps.DeleteFunc(g.byID, func(_ string, held grant) bool { return !now.Before(held.expires) })
}
