package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"unicode/utf8"
)

type rejectLine struct {
	Reason string `json:"reason"`
	From   string `json:"from"`
	Key    string `json:"key,omitempty"`
	// Message is empty if it is not UTF-8. Then Bytes has it.
	Message string `json:"message,omitempty"`
	Bytes   []byte `json:"message_base64,omitempty"`
}

// SetAsideInFile returns a Run.SetAside that appends a line of JSON for each message. Copies can share the file.
func SetAsideInFile(path string) func(context.Context, []Reject) error {
	return func(_ context.Context, rejects []Reject) error {
		var lines []byte
		for _, r := range rejects {
			line := rejectLine{Reason: r.Reason.Error(), From: r.Message.String(), Key: string(r.Key), Message: string(r.Value)}
			if !utf8.Valid(r.Value) {
				line.Message, line.Bytes = "", r.Value
			}
			text, _ := json.Marshal(line) // of strings and bytes
			lines = append(append(lines, text...), '\n')
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(lines)
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
		folder, err := os.Open(filepath.Dir(path))
		if err != nil {
			return err
		}
		return errors.Join(folder.Sync(), folder.Close())
	}
}
