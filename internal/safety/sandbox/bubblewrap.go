package sandbox

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/fspath"
)

func bubblewrap() provider {
	return provider{
		name: config.Bubblewrap, program: "bwrap", bridged: true,
		install: "install bubblewrap, as with: sudo apt install bubblewrap",
		remedy: "It needs user namespaces. Allow them for bwrap (on Ubuntu, with an AppArmor profile), " +
			"or use --sandbox=docker.",
		own: func(string) []string { return nil },
		check: func(*Sandbox) error {
			if runtime.GOOS != "linux" {
				return errors.New("bubblewrap works only on Linux; use the provider srt")
			}
			return nil
		},
		wrap: wrapBubblewrap,
	}
}

// wrapBubblewrap starts from an empty root. The command stays in the session
// that proc made: that has no terminal, and is how it is stopped.
func wrapBubblewrap(l *launch) error {
	if err := l.holdPlaceholders(); err != nil {
		return err
	}
	for _, socket := range l.sockets {
		l.layout.grant(socket, readable)
	}
	for _, path := range l.secrets() {
		l.layout.limit(path, hidden)
	}
	args := strings.Fields("--unshare-all --die-with-parent --cap-drop ALL --proc /proc --dev /dev --tmpfs /tmp")
	for name := range strings.FieldsSeq(systemTools) {
		if target, err := os.Readlink(name); err == nil {
			args = append(args, "--symlink", target, name)
		}
	}
	seal := []string{"--remount-ro", "/"}
	for _, path := range l.mounts() {
		switch level := l.layout[path]; {
		case level == writable:
			args = append(args, "--bind", path, path)
		case level == readable:
			args = append(args, "--ro-bind", path, path)
		case fspath.IsDir(path):
			args, seal = append(args, "--tmpfs", path), append(seal, "--remount-ro", path)
		default:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	l.cmd.Args, l.cmd.Env = slices.Concat(l.cmd.Args, args, seal, []string{"--"}, l.argv), l.env
	return nil
}
