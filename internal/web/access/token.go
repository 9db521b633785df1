package access

import (
	"crypto/rand"
	"os"
	"regexp"
	"strings"

	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
)

// madeToken matches what [rand.Text] gives: at least 128 random bits.
var madeToken = regexp.MustCompile(`^[A-Z2-7]{26,}\n$`)

// NewToken makes a token for a page that has none configured.
func NewToken() string { return rand.Text() }

// LoadToken reads what [SaveToken] wrote. It refuses a file that other users can
// open, since they may know that token.
func LoadToken(path string) (string, error) {
	data, err := statefile.Read(path)
	if err != nil {
		return "", err
	}
	if !madeToken.Match(data) {
		return "", statefile.Damaged(path, "it holds no token")
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
		return "", statefile.Damaged(path, "other users could read it")
	}
	return strings.TrimSpace(string(data)), nil
}

// SaveToken writes a token to a file that only its owner can read, and sets aside what was there.
func SaveToken(path, token string) error {
	return statefile.Replace(path, strings.NewReader(token+"\n"))
}
