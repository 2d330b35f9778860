package verify

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"testing"
	"time"
)

type vector struct {
	Name, Body, Expected string
	BodyBase64           []byte
	Secrets              []string
	Headers              map[string]string
	Now                  int64
	TypescriptOnly       bool
}

func TestVectors(t *testing.T) {
	text, err := os.ReadFile("../../../test/fixtures/signature-vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Vectors []vector }
	if err := json.Unmarshal(text, &file); err != nil || len(file.Vectors) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, v := range file.Vectors {
		if !v.TypescriptOnly {
			t.Run(v.Name, v.check)
		}
	}
}

func (v vector) check(t *testing.T) {
	header := http.Header{}
	for name, value := range v.Headers {
		header.Set(name, value)
	}
	body := v.BodyBase64
	if body == nil {
		body = []byte(v.Body)
	}
	id, err := WebhookAt(time.Unix(v.Now, 0), body, header, v.Secrets...)

	wantID, wantErr := "", error(Failure(v.Expected))
	if v.Expected == "ok" {
		wantID, wantErr = header.Get("webhook-id"), nil
	}
	if id != wantID || !errors.Is(err, wantErr) {
		t.Errorf("got %q, %v; want %q, %v", id, err, wantID, wantErr)
	}
}
