package secure

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// A bundle of every public CA is a quarter of this.
const maxFileBytes = 1 << 20

// File is a path, and the setting that gave it.
type File struct{ Setting, Path string }

// Line returns the file's one line, without the line end or the byte order mark that an editor may have added.
func (f File) Line() (string, error) {
	content, err := f.read()
	if err != nil {
		return "", err
	}
	switch line := strings.Trim(string(content), "\r\n\ufeff"); {
	case line == "":
		return "", fmt.Errorf("%s: the file is empty", f.Setting)
	case strings.ContainsAny(line, "\r\n\x00"):
		return "", fmt.Errorf("%s: the file must hold one line of UTF-8 text", f.Setting)
	default:
		return line, nil
	}
}

// read leaves the path out of its errors, since a secret may have been put in its place.
func (f File) read() (content []byte, err error) {
	file, err := os.Open(f.Path)
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the file: %w", f.Setting, errors.Unwrap(err))
	}
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s: the file is larger than 1 MiB", f.Setting)
	}
	return content, nil
}
