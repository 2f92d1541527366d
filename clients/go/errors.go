package gridsolve

import (
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// ErrorField returns the request's field that an error blames, as the contract names it, or "".
func ErrorField(err error) string {
	for _, violation := range detail[*errdetails.BadRequest](err).GetFieldViolations() {
		return violation.GetField()
	}
	return ""
}

// detail returns an error's detail of one type, or the zero value.
func detail[Detail any](err error) (none Detail) {
	for _, each := range status.Convert(err).Details() {
		if found, ok := each.(Detail); ok {
			return found
		}
	}
	return none
}

// refuseNil refuses a nil in a list of messages, which would travel as a station at 0, 0 or the like.
func refuseNil(message protoreflect.Message, prefix string) error {
	for field, value := range message.Range {
		if field.Message() == nil {
			continue
		}
		path, count := prefix+string(field.Name()), 1
		if field.IsList() {
			count = value.List().Len()
		}
		for i := range count {
			item := value
			if field.IsList() {
				item = value.List().Get(i)
			}
			if !item.Message().IsValid() {
				blame := []*errdetails.BadRequest_FieldViolation{{Field: path}}
				// WithDetails fails only for the code OK.
				refusal, _ := status.Newf(codes.InvalidArgument, "%s[%d] is nil", path, i).
					WithDetails(&errdetails.BadRequest{FieldViolations: blame})
				return refusal.Err()
			}
			if err := refuseNil(item.Message(), path+"."); err != nil {
				return err
			}
		}
	}
	return nil
}
