package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/copane/copane/config"
)

// A Stack holds the sandboxes that are in force, each inside those before it.
// It is safe for concurrent use, and nil is a stack that holds none.
type Stack struct {
	host       Host
	onChange   func(*Sandbox)
	current    atomic.Pointer[Sandbox]
	parent     *Stack   // of a branch
	identities sync.Map // in the root only: the branch of each surfaces.Identity

	mu     sync.Mutex
	layers []*layer
	// retired sandboxes may still have a background command.
	retired []*Sandbox
}

type layer struct {
	spec config.Sandbox
	box  *Sandbox
}

// NewStack starts with none.
func NewStack(host Host) *Stack { return &Stack{host: host} }

// OnChange tells listen of the sandbox in force, now and after each change of this stack's own.
func (st *Stack) OnChange(listen func(*Sandbox)) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.onChange = listen
	listen(st.Current())
}

// Current returns the innermost sandbox, or nil.
func (st *Stack) Current() *Sandbox {
	if st == nil {
		return nil
	}
	return cmp.Or(st.current.Load(), st.parent.Current())
}

// Confine narrows the reach to what spec also allows, until release is called.
// Releases may come in any order. After an error, nothing has changed.
func (st *Stack) Confine(spec config.Sandbox) (release func(), err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	box, err := open(st.host, spec, st.Current())
	if err != nil {
		return nil, fmt.Errorf("cannot make the sandbox: %w", err)
	}
	added := &layer{spec, box}
	st.layers = append(st.layers, added)
	st.setCurrent(box)
	return func() { st.release(added) }, nil
}

func (st *Stack) release(gone *layer) {
	st.mu.Lock()
	defer st.mu.Unlock()
	at := slices.Index(st.layers, gone)
	if at < 0 {
		return
	}
	st.layers = slices.Delete(st.layers, at, at+1)
	old := []*Sandbox{gone.box}
	var innermost *Sandbox
	for i, l := range st.layers {
		// One that cannot be made again stays as it was, which is stricter.
		if i >= at {
			if box, err := open(st.host, l.spec, cmp.Or(innermost, st.parent.Current())); err == nil {
				old, l.box = append(old, l.box), box
			}
		}
		innermost = l.box
	}
	st.setCurrent(innermost)
	for _, box := range old {
		box.retire()
	}
	st.retired = slices.DeleteFunc(append(st.retired, old...), (*Sandbox).idle)
}

func (st *Stack) setCurrent(box *Sandbox) {
	st.current.Store(box)
	if st.onChange != nil {
		st.onChange(st.Current())
	}
}

// Retire takes no more commands, and clears up as the last one ends. The sandboxes stay in force.
func (st *Stack) Retire() {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, l := range st.layers {
		l.box.retire()
	}
}

// Close clears up, once every command has ended. The innermost sandbox stays
// in force, and refuses commands.
func (st *Stack) Close() {
	if st == nil {
		return
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, l := range st.layers {
		l.box.close()
	}
	for _, box := range st.retired {
		box.close()
	}
	st.layers, st.retired = nil, nil
}
