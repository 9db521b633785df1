package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/kinetrace/kinetrace/stream/camera"
)

// maxSecretBytes is the largest size of a file that holds a secret.
const maxSecretBytes = 64 << 10

// reference matches, within one value, the escape $${, ${NAME}, ${file:PATH}, and a malformed ${.
var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)\}|file:([^}]+)\})?`)

// expand replaces each reference in a value by its secret. A secret in the login part
// of a URL is percent-encoded. Errors quote only the reference, never the rest of the value.
func (r *Recognizer) expand(value *string) error {
	var out strings.Builder
	text, done := *value, 0
	for _, at := range reference.FindAllStringIndex(text, -1) {
		secret, err := r.secret(text[at[0]:at[1]])
		if err != nil {
			return err
		}
		_, authority, isURL := strings.Cut(reference.ReplaceAllString(text[:at[0]], ""), "://")
		if isURL && !strings.Contains(authority, "/") && strings.Contains(text[at[1]:], "@") {
			secret = camera.EscapeLogin(secret)
		}
		out.WriteString(text[done:at[0]] + secret)
		done = at[1]
	}
	*value = out.String() + text[done:]
	return nil
}

// secret returns the text that one match of reference stands for.
func (r *Recognizer) secret(text string) (string, error) {
	switch parts := reference.FindStringSubmatch(text); {
	case text == "$${":
		return "${", nil
	case parts[1] != "":
		if value := os.Getenv(parts[1]); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("the environment variable %s is empty or not set", parts[1])
	case parts[2] != "":
		return r.readSecret(r.resolve(parts[2]))
	}
	return "", errors.New("write a secret as ${NAME} or ${file:PATH}, and a plain ${ as $${")
}

func (r *Recognizer) readSecret(path string) (string, error) {
	r.touch(path)
	data, err := readAtMost(path, maxSecretBytes+1)
	if err != nil {
		return "", fmt.Errorf("cannot read the secret: %w", err)
	}
	secret := strings.TrimRight(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n")
	if secret == "" || len(data) > maxSecretBytes {
		return "", fmt.Errorf("the secret in %s must have 1 to %d bytes", path, maxSecretBytes)
	}
	return secret, nil
}
