package server

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const dialTimeout = 2 * time.Second

// A Place is the folder that holds a user's sockets.
type Place struct {
	Dir string
	// Home keeps apart the copanes that were started with different home folders.
	Home string
}

// UserPlace depends on no variable but the home folder's: MCP clients start
// their servers with little else, so TMPDIR and XDG_RUNTIME_DIR would differ
// between the two ends.
func UserPlace() Place {
	home, _ := os.UserHomeDir() // an empty home works as a key too
	return Place{Dir: socketDir(), Home: home}
}

// prefix starts the name of each socket for a folder. It is a digest, as a
// socket's whole path must fit in about a hundred bytes.
func (p Place) prefix(folder string) string {
	digest := sha256.Sum256([]byte(p.Home + "\x00" + folder))
	return fmt.Sprintf("%x-", digest[:10])
}

// check makes sure that no other user can open or plant a socket in the folder.
func (p Place) check() error {
	info, err := os.Lstat(p.Dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || !isPrivate(info) {
		return fmt.Errorf("%s must be a folder that is yours alone (mode 0700); remove it, and copane makes it anew", p.Dir)
	}
	return nil
}

func (p Place) listen(folder string) (net.Listener, error) {
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	p.live(folder)
	path := filepath.Join(p.Dir, fmt.Sprintf("%s%d-%s", p.prefix(folder), os.Getpid(), rand.Text()[:4]))
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// live returns a folder's sockets that answer, newest first, and removes those that a killed copane left.
func (p Place) live(folder string) []string {
	entries, _ := os.ReadDir(p.Dir) // what cannot be listed cannot be reached
	prefix, made := p.prefix(folder), map[string]time.Time{}
	var paths []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		path := filepath.Join(p.Dir, entry.Name())
		conn, err := net.DialTimeout("unix", path, dialTimeout)
		if err != nil {
			if errors.Is(err, errRefused) {
				_ = os.Remove(path) // another copane may have been quicker
			}
			continue
		}
		_ = conn.Close()
		if info, err := entry.Info(); err == nil {
			paths, made[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(made[b].Compare(made[a]), cmp.Compare(b, a)) })
	return paths
}

// Find returns the sockets of the copanes that run in a folder, or else in the
// nearest folder above it, newest first. The folder has its links resolved.
func (p Place) Find(folder string) ([]string, error) {
	if err := p.check(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for dir, below := folder, ""; dir != below; dir, below = filepath.Dir(dir), dir {
		if paths := p.live(dir); len(paths) > 0 {
			return paths, nil
		}
	}
	return nil, fmt.Errorf("no copane is running in %s or a folder above it; start copane there, then connect again", folder)
}
