package store

// AsideKey is the state key that marks a conversation that the user did not start, such as that of a workflow's agent.
// Such a conversation is never taken as a folder's latest.
const AsideKey = "aside"

const isAside = ` EXISTS (SELECT 1 FROM state WHERE conversation = conversations.number AND key = '` + AsideKey + `')`

// NewAside is New for such a conversation.
func (db *DB) NewAside(dir, title string) *Conversation {
	c := db.New(dir)
	c.origin.Title, c.named, c.aside = asTitle(title), true, true
	return c
}
