// Release makes a release archive of a folder, and prints its line for a
// checksums file. The archive depends only on the names and contents of the
// files, on which are executable, and on the time that is given.
//
//	release FOLDER ARCHIVE UNIX-TIME
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func run(args []string, sums io.Writer) error {
	if len(args) != 3 {
		return errors.New("usage: release FOLDER ARCHIVE UNIX-TIME")
	}
	folder, archive := args[0], args[1]
	seconds, err := strconv.ParseInt(args[2], 10, 64)
	if err != nil {
		return fmt.Errorf("the time %q is not a number of seconds", args[2])
	}
	files, err := readFolder(folder)
	if err != nil {
		return err
	}
	write := writeTar
	if strings.HasSuffix(archive, ".zip") {
		write = writeZip
	}
	var packed bytes.Buffer
	if err := write(&packed, files, time.Unix(seconds, 0).UTC()); err != nil {
		return err
	}
	if err := os.WriteFile(archive, packed.Bytes(), 0o644); err != nil {
		return err
	}
	_, err = fmt.Fprintf(sums, "%x  %s\n", sha256.Sum256(packed.Bytes()), filepath.Base(archive))
	return err
}

type file struct {
	name string // begins with the folder's own
	mode fs.FileMode
	data []byte
}

// readFolder returns the files in the order of their names.
func readFolder(folder string) (files []file, err error) {
	tree := os.DirFS(folder)
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		f := file{name: filepath.Base(folder) + "/" + name, mode: 0o644}
		if info.Mode()&0o100 != 0 {
			f.mode = 0o755
		}
		f.data, err = fs.ReadFile(tree, name)
		files = append(files, f)
		return err
	})
	return files, err
}

func writeTar(w io.Writer, files []file, when time.Time) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: when}); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, files []file, when time.Time) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: when}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
