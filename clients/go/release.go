package gridsolve

import (
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The highest field number that release 0.1 knew, in each part of a request that has grown since.
var lastOldField = map[protoreflect.Name]protoreflect.FieldNumber{
	"ComputeCoverageRequest": 13,
	"Grid":                   5,
	"SpreadStonesRequest":    7,
	"Station":                2,
}

// checkRelease returns err, unless a 0.1 server has answered or refused a request that it cannot
// have understood. Such a server sends no release among its headers.
func checkRelease(request proto.Message, headers metadata.MD, err error) error {
	judged := err == nil || status.Code(err) == codes.InvalidArgument
	if !judged || len(headers.Get("gridsolve-version")) > 0 {
		return err
	}
	field := newField(request.ProtoReflect())
	if field == "" {
		return err
	}
	refusal, err := status.
		Newf(codes.Unimplemented, "%s needs gridsolve 0.2, and the server is 0.1", field).
		WithDetails(&errdetails.BadRequest{
			FieldViolations: []*errdetails.BadRequest_FieldViolation{{Field: field}},
		})
	if err != nil {
		return err
	}
	return refusal.Err()
}

// newField returns the path of the first field that is set and that release 0.1 lacks, or "".
func newField(message protoreflect.Message) string {
	last, grown := lastOldField[message.Descriptor().Name()]
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if !message.Has(field) {
			continue
		}
		if grown && field.Number() > last {
			return string(field.Name())
		}
		inner := ""
		if field.Message() != nil && field.IsList() {
			list := message.Get(field).List()
			for j := 0; j < list.Len() && inner == ""; j++ {
				inner = newField(list.Get(j).Message())
			}
		} else if field.Message() != nil {
			inner = newField(message.Get(field).Message())
		}
		if inner != "" {
			return string(field.Name()) + "." + inner
		}
	}
	return ""
}
