package forge

// Event is a change of state. Its type says what changed, and embeds Change.
type Event interface{ Common() Change }

// Change is what every event has.
type Change struct {
	// Action is the word that GitHub's webhook has for the change, such as "opened", or "" if it has none.
	Action string
	Sender *Account
	// Repo is nil for a change outside any repository.
	Repo *Repo
	// Before holds the earlier value of each field that an edit changed, under the field's name in REST.
	Before map[string]string
}

// Common implements Event.
func (c Change) Common() Change { return c }

// Subscribe has fn called for each later change, in order, once the state shows it. The write lock
// is held meanwhile, so fn can read any state and must not wait. Call Subscribe inside Write.
func (f *Forge) Subscribe(fn func(Event)) { f.subscribers = append(f.subscribers, fn) }

func (f *Forge) emit(event Event) {
	for _, fn := range f.subscribers {
		fn(event)
	}
}

// change starts an event that the caller caused.
func (c *Caller) change(repo *Repo, action string) Change {
	return Change{Action: action, Sender: c.Account, Repo: repo}
}

// edit applies an edit to a text field, and remembers the earlier value if it differs.
func (c *Change) edit(name string, field *string, value Optional[string]) {
	if !value.Set || value.Value == *field {
		return
	}
	if c.Before == nil {
		c.Before = map[string]string{}
	}
	c.Before[name], *field = *field, value.Value
}
