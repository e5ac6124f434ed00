package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"go.starlark.net/starlark"

	"github.com/copane/copane/config"
)

// A sandboxRef is the only way to name a shared sandbox, and no script can make one.
type sandboxRef struct {
	opaque
	spec   SandboxSpec
	ready  chan struct{}
	opened openedSandbox
}

func (s *sandboxRef) String() string      { return fmt.Sprintf("<sandbox %s>", s.spec.Key) }
func (s *sandboxRef) Type() string        { return "sandbox" }
func (s *sandboxRef) AttrNames() []string { return []string{"key", "provider"} }

func (s *sandboxRef) Attr(name string) (starlark.Value, error) {
	switch name {
	case "key":
		return starlark.String(s.spec.Key), nil
	case "provider":
		return starlark.String(s.opened.Provider), nil
	}
	return nil, nil
}

func (r *runner) sandbox(a arguments) (starlark.Value, error) {
	var key string
	fields, rest := new(starlark.Dict), a
	rest.named = nil
	for _, pair := range a.named {
		if pair[0] == starlark.String("key") {
			rest.named = append(rest.named, pair)
		} else if err := fields.SetKey(pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	if err := rest.unpack("key", &key); err != nil {
		return nil, err
	}
	spec, err := readSandboxSpec(fields)
	if err = errors.Join(err, checkName("the key", key)); err != nil {
		return nil, a.errorf("%w", err)
	}
	spec.Key = r.here.frame.path + key
	if ref, ok := r.here.frame.sandboxes[key]; ok {
		if !reflect.DeepEqual(ref.spec, spec) {
			return nil, a.errorf("sandbox %q is already open with other settings: use another key", key)
		}
		return ref, r.wait(func(ctx context.Context) error { return receive(ctx, ref.ready) })
	}
	ref := &sandboxRef{spec: spec, ready: make(chan struct{})}
	r.here.frame.sandboxes[key] = ref
	return ref, r.wait(func(ctx context.Context) (err error) {
		if ref.opened, err = r.openSandbox(ctx, spec); err == nil {
			close(ref.ready)
		}
		return err
	})
}

func (r *runner) openSandbox(ctx context.Context, spec SandboxSpec) (openedSandbox, error) {
	opened, err := callOpenSandbox.Call(ctx, r.conn, openSandboxRequest{spec.Key, spec})
	if err != nil {
		return openedSandbox{}, fmt.Errorf("the sandbox cannot be opened: %w", err)
	}
	return opened, nil
}

// A writtenSandbox also has the other spellings: webSearch, and a provider as a key, as in docker = {"image": "go"}.
type writtenSandbox struct {
	SandboxSpec
	WebSearch  bool                    `json:"webSearch"`
	Bubblewrap *struct{}               `json:"bubblewrap"`
	SRT        *struct{}               `json:"srt"`
	Docker     *struct{ Image string } `json:"docker"`
}

func (w writtenSandbox) spec() (SandboxSpec, error) {
	spec := w.SandboxSpec
	spec.WebSearch = spec.WebSearch || w.WebSearch
	keys := map[string]bool{"bubblewrap": w.Bubblewrap != nil, "srt": w.SRT != nil, "docker": w.Docker != nil}
	for name, given := range keys {
		if !given {
			continue
		}
		if spec.Provider != "" && spec.Provider != name {
			return spec, errors.New("a sandbox has one provider: name only one")
		}
		spec.Provider = name
	}
	if w.Docker != nil {
		spec.Image = cmp.Or(w.Docker.Image, spec.Image)
	}
	switch {
	case spec.Image != "" && spec.Provider != "docker":
		return spec, errors.New(`image goes with provider = "docker"`)
	case strings.HasPrefix(spec.Image, "-") || strings.ContainsFunc(spec.Image, unicode.IsSpace):
		return spec, fmt.Errorf("%q is not the name of an image: write it like golang:1.25", spec.Image)
	}
	return spec, nil
}

func readSandboxSpec(fields starlark.Value) (spec SandboxSpec, err error) {
	var written writtenSandbox
	if err := decodeDict(fields, &written); err != nil {
		const keys = "read, write, network, sockets, webSearch, allowLocalBinding, provider and image"
		return spec, fmt.Errorf("%w: a sandbox takes %s", err, keys)
	}
	if spec, err = written.spec(); err != nil {
		return spec, err
	}
	for i, domain := range spec.Network {
		spec.Network[i] = strings.ToLower(domain)
		if config.CheckDomain(spec.Network[i]) != nil {
			return spec, fmt.Errorf("network: %q is not a domain: write example.org or *.example.org, with no scheme, port or address", domain)
		}
	}
	if slices.Contains(slices.Concat(spec.Read, spec.Write, spec.Sockets), "") {
		return spec, errors.New(`a path is empty: write "." for the working folder`)
	}
	return spec, nil
}

// sandboxArg is a sandbox argument: a reference, an inline spec, or neither.
type sandboxArg struct {
	shared *sandboxRef
	inline *SandboxSpec
}

func (c *sandboxArg) Unpack(value starlark.Value) error {
	if ref, ok := value.(*sandboxRef); ok {
		c.shared = ref
		return nil
	}
	fields, ok := value.(*starlark.Dict)
	if !ok {
		return fmt.Errorf("got %s, want what ctx.sandbox returned, or a dict", value.Type())
	}
	for _, key := range fields.Keys() {
		if name, _ := starlark.AsString(key); slices.Contains([]string{"key", "cwd"}, strings.ToLower(name)) {
			return fmt.Errorf("an inline sandbox cannot have %q: pass the very value that ctx.sandbox returned", name)
		}
	}
	spec, err := readSandboxSpec(fields)
	c.inline = &spec
	return err
}

func (c sandboxArg) equal(other sandboxArg) bool {
	return c.shared == other.shared && reflect.DeepEqual(c.inline, other.inline)
}

// sandboxFor gives the number 0 for no sandbox.
func (r *runner) sandboxFor(ctx context.Context, c sandboxArg) (openedSandbox, error) {
	switch {
	case c.shared != nil:
		return c.shared.opened, nil
	case c.inline != nil:
		return r.openSandbox(ctx, *c.inline)
	}
	return openedSandbox{}, nil
}
