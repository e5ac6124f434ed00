package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/copane/copane/internal/store"
)

// Free space in bytes. With less than the first, not even a short conversation is saved.
const minFreeSpace, lowFreeSpace = 1 << 20, 200 << 20

// Store checks the database at path, and creates nothing.
func Store(path string) []Finding {
	findings := []Finding{database(path)}
	dir := nearestExisting(filepath.Dir(path))
	findings = append(findings, access(path, dir))
	if free, err := freeSpace(dir); err == nil {
		findings = append(findings, diskSpace(free, dir))
	}
	for _, kept := range store.SetAside(path) {
		findings = append(findings, warning("set aside", kept+" was damaged; what could be read of it was taken over",
			"delete it, or first look for more with: sqlite3 "+quote(kept)+" .recover"))
	}
	return findings
}

func database(path string) Finding {
	switch health, err := store.Inspect(path); {
	case err != nil:
		return broken("database", err)
	case health.Version == 0:
		return ok("database", "none yet; it will be "+path)
	default:
		return ok("database", fmt.Sprintf("%s is whole: version %d, %s, %s, %s", path, health.Version,
			english.Plural(health.Conversations, "conversation", ""), english.Plural(health.Messages, "message", ""),
			humanize.IBytes(uint64(health.Bytes))))
	}
}

func nearestExisting(dir string) string {
	for {
		if _, err := os.Stat(dir); err == nil || dir == filepath.Dir(dir) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
}

func access(path, dir string) Finding {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !writable(dir) {
		return Finding{"access", Broken, dir + " is not a folder that you can write", "make it one, or set XDG_DATA_HOME to another"}
	}
	switch info, err := os.Stat(path); {
	case err != nil || !info.Mode().IsRegular():
		return ok("access", dir+" can be written")
	case !writable(path):
		return Finding{"access", Broken, "you cannot write the database", "see that you own it, then: chmod 600 " + quote(path)}
	case runtime.GOOS == "windows":
		return ok("access", "you can write the database")
	case info.Mode().Perm()&0o077 != 0:
		return warning("access", fmt.Sprintf("the database has the mode %04o, which is open to other users", info.Mode().Perm()), "chmod 600 "+quote(path))
	}
	return ok("access", "only you can read and write the database")
}

func diskSpace(free uint64, dir string) Finding {
	f := ok("free space", humanize.IBytes(free))
	if free < lowFreeSpace {
		f.Status, f.Fix = Warning, "free some space on the disk that holds "+dir
	}
	if free < minFreeSpace {
		f.Status = Broken
	}
	return f
}
