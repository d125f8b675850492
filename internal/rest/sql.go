package rest

import (
	"context"
	"encoding/json"
	"net/http"

	"sds/codec"
	"sds/internal/fault"
	"sds/internal/query"
	"sds/internal/valuetext"
)

// SQLRoute has its whole path.
var SQLRoute = Route{http.MethodPost, "/v1/sql", taking(Call.sql)}

type sqlRequest struct {
	Statement  string                     `json:"statement"`
	Parameters map[string]json.RawMessage `json:"parameters"`
}

type sqlResult struct {
	Columns     []string          `json:"columns"`
	Rows        []json.RawMessage `json:"rows"`
	RecordsRead int64             `json:"records_read"`
}

func (c Call) sql(ctx context.Context, in sqlRequest) (any, error) {
	request := query.Request{Statement: in.Statement}
	for name, raw := range in.Parameters {
		value, err := valuetext.InferJSON(raw)
		if err != nil {
			return nil, fault.Invalid.Errorf("parameter :%.100s: %w", name, err)
		}
		request.Parameters = append(request.Parameters, codec.Field{Name: name, Value: value})
	}
	r, err := c.Queries.Run(ctx, c.Gate.For(c.Principal), request)
	out := sqlResult{r.Columns, make([]json.RawMessage, len(r.Rows)), r.RecordsRead}
	for i, row := range r.Rows {
		out.Rows[i] = valuetext.AppendObject(nil, valuetext.WithNulls(row, r.Columns))
	}
	return out, err
}
