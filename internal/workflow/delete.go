package workflow

import (
	"encoding/json"
	"errors"

	"github.com/copane/copane/internal/store"
)

// Delete removes runs with their agents' conversations, all or none.
func (e Engine) Delete(ids ...string) error {
	err := e.DB.DeleteRuns(ids, func(attempt []byte) (conversations []string) {
		var record attemptRecord
		_ = json.Unmarshal(attempt, &record) // a damaged run can be deleted too
		for _, agent := range record.Agents {
			conversations = append(conversations, agent.Conversation)
		}
		return conversations
	})
	if errors.Is(err, store.ErrInUse) {
		return errors.New("nothing was deleted, as a run is under way: wait for it, or cancel it where it runs")
	}
	return err
}
