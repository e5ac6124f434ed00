// Package textfile reads text files as people save them, and writes them back
// the same way.
package textfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
)

// Open opens a regular file. It refuses a folder, device or pipe without
// opening it, as opening a pipe can block for ever.
func Open(path string) (*os.File, os.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, fmt.Errorf("%s is a folder", info.Name())
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is a device, pipe or socket, not a file", info.Name())
	}
	file, err := os.Open(path)
	return file, info, err
}

// ReadBytes returns the content of a regular file of at most limit bytes.
func ReadBytes(path string, limit int64) ([]byte, error) {
	file, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() <= limit {
		data, err := io.ReadAll(io.LimitReader(file, limit+1))
		if err != nil || int64(len(data)) <= limit {
			return data, err
		}
	}
	return nil, fmt.Errorf("%s is larger than the limit of %s", info.Name(), humanize.IBytes(uint64(limit)))
}

// Read returns the text of a regular file of at most limit bytes, with LF line endings.
func Read(path string, limit int64) (string, error) {
	text, _, err := ReadNoted(path, limit)
	return text, err
}

// ReadNoted is Read for text that a person or a model will see. It also returns the encoding's [Encoding.Note].
func ReadNoted(path string, limit int64) (text, note string, err error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", "", err
	}
	text, e := Decode(data)
	if e == Binary {
		return "", "", fmt.Errorf("%s is not a text file", filepath.Base(path))
	}
	return CRLFToLF(text), e.Note(), nil
}
