package message

import _ "embed" // for JSONSchema

// JSONSchema describes every body, in JSON Schema 2020-12.
//
//go:embed schema.json
var JSONSchema string
