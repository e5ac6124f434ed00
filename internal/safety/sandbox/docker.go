package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/sys/proc"
)

const (
	defaultImage  = "buildpack-deps:bookworm"
	removeTimeout = 10 * time.Second
)

func docker() provider {
	return provider{
		name: config.Docker, program: "docker", image: true, bridged: true,
		install: "install Docker, or choose another provider",
		remedy:  "Start the Docker engine, and pull the image (" + defaultImage + " unless one is set). It must have bash.",
		check: func(s *Sandbox) error {
			switch {
			case len(s.sockets) > 0:
				return errors.New("docker cannot pass sockets in; use another provider, or take out sockets")
			case len(s.spec.Network) > 0 && runtime.GOOS != "linux":
				return errors.New("docker can be held to domains only on Linux; " +
					"use the provider srt, or take out network")
			}
			return nil
		},
		wrap: wrapDocker,
	}
}

func wrapDocker(l *launch) error {
	if err := l.holdPlaceholders(); err != nil {
		return err
	}
	name := "copane-" + strings.ToLower(rand.Text())
	args := strings.Fields("run --rm --interactive --init --pull never --network none --read-only --tmpfs /tmp:exec " +
		"--cap-drop ALL --security-opt no-new-privileges")
	args = append(args, "--name", name, "--user", fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()), "--workdir", l.dir)
	// Without this, "rm --force" under podman lets the command go on for ten seconds.
	args = append(args, "--stop-timeout", "0")
	for _, path := range l.mounts() {
		source, target := csvField("source="+path), csvField("target="+path)
		switch level := l.layout[path]; {
		case level == writable:
			args = append(args, "--mount", "type=bind,"+source+","+target)
		case level == readable:
			args = append(args, "--mount", "type=bind,"+source+","+target+",readonly")
		case fspath.IsDir(path):
			// Not a tmpfs, which podman fills with what it covers.
			args = append(args, "--mount", "type=bind,"+csvField("source="+l.scratch.empty())+","+target+",readonly")
		default:
			args = append(args, "--mount", "type=bind,source="+os.DevNull+","+target+",readonly")
		}
	}
	// An engine passes in the user's proxies by itself, and their addresses may hold passwords.
	for variable := range strings.FieldsSeq("http_proxy https_proxy ftp_proxy all_proxy") {
		args = append(args, "--env", variable+"=", "--env", strings.ToUpper(variable)+"=")
	}
	for _, entry := range l.env {
		args = append(args, "--env", entry)
	}
	l.cmd.Args = slices.Concat(l.cmd.Args, args, []string{"--entrypoint", l.argv[0], cmp.Or(l.spec.Image, defaultImage)}, l.argv[1:])
	// A container outlives a client that was killed. It must be gone before the guards are.
	cancelCleanup := proc.IfKilled(l.program, "rm", "--force", name)
	l.cleanups = slices.Insert(l.cleanups, 0, func() {
		defer cancelCleanup()
		ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
		defer cancel()
		_ = proc.Command(ctx, l.program, "rm", "--force", name).Run() // it has usually removed itself
	})
	return nil
}

// csvField quotes a part of --mount, which docker reads as CSV.
func csvField(text string) string {
	if !strings.ContainsAny(text, ",\"\r\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}
