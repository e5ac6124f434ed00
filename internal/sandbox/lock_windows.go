package sandbox

import "os"

// No sandbox opens on Windows, so there is nothing to lock.
func tryLock(*os.File, bool) bool { return false }
