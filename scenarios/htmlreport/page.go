// Package htmlreport writes runs and sweeps as one HTML page that needs no network.
//
// A [Page] contains cells, and a cell may contain a [Trace]. A [Watcher] builds the trace of a scenario
// run, and [NewSweepPage] builds the page of a sweep. Other packages can populate the same types directly.
package htmlreport

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"html/template"
	"io"

	"github.com/agentsim/agentsim/sim"
)

// A Page is a report. Its initial view is the matrix, or the trace if the only cell has one.
type Page struct {
	Title   string      `json:"title"`
	Verdict sim.Verdict `json:"verdict"`
	Summary string      `json:"summary"`
	Cells   []Cell      `json:"cells"`
	// ColumnAxis is the name of the matrix's column axis. The row axis is always "story".
	ColumnAxis string   `json:"across"`
	NotChecked []string `json:"notChecked"`
}

// A Cell is one scenario's result.
type Cell struct {
	Name string `json:"name"`
	// Row and Column are the position in the matrix. Several cells may share a position, and a cell may have none.
	Row     string      `json:"row,omitzero"`
	Column  string      `json:"column,omitzero"`
	Verdict sim.Verdict `json:"verdict"`
	Detail  string      `json:"detail"` // the violation, or the reason for an inconclusive verdict
	Trace   *Trace      `json:"-"`
	// DuplicateOf is the index of the cell that represents this cell in the lists and provides its trace.
	DuplicateOf *int `json:"see,omitzero"`
}

var (
	//go:embed web/page.html
	pageTemplate string
	//go:embed web/page.css
	styleSheet string
	//go:embed web/page.js
	pageScript string
	//go:embed web/diagram.js
	diagramScript string
	//go:embed web/trace.js
	traceScript string
)

// Write writes p to w as HTML. All content is encoded as data, so no text can be parsed as markup.
func (p Page) Write(w io.Writer) error {
	type blob struct {
		Cell int // -1 for the page itself
		Data template.HTML
	}
	compressor := gzip.NewWriter(nil)
	encoded, err := encodeBlob(compressor, p)
	blobs := []blob{{Cell: -1, Data: encoded}}
	for i, cell := range p.Cells {
		if cell.Trace != nil && err == nil {
			cell.Trace.ensureStep() // The viewer needs at least one step.
			encoded, err = encodeBlob(compressor, cell.Trace)
			blobs = append(blobs, blob{Cell: i, Data: encoded})
		}
	}
	if err != nil {
		return err
	}
	script := diagramScript + traceScript + pageScript
	digest := sha256.Sum256([]byte(script))
	//nolint:gosec // The script and the style sheet are embedded constants.
	return template.Must(template.New("").Parse(pageTemplate)).Execute(w, map[string]any{
		"Title": p.Title, "Blobs": blobs, "Style": template.CSS(styleSheet), "Script": template.JS(script),
		"Digest": base64.StdEncoding.EncodeToString(digest[:]),
	})
}

// encodeBlob returns value as gzip-compressed JSON in base64.
func encodeBlob(compressor *gzip.Writer, value any) (template.HTML, error) {
	var encoded bytes.Buffer
	compressor.Reset(&encoded)
	if err := json.MarshalWrite(compressor, value, jsontext.AllowInvalidUTF8(true), jsonv1.FormatDurationAsNano(true)); err != nil {
		return "", err
	}
	err := compressor.Close()
	return template.HTML(base64.StdEncoding.EncodeToString(encoded.Bytes())), err //nolint:gosec //nolint:gosec // Base64 contains no markup characters.
}
