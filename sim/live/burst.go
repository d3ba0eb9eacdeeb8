package live

// NewBurstCodec returns a codec that encodes a burst B as one line for each frame, and decodes each line as a burst of one frame.
func NewBurstCodec[B ~[]F, F any](encode func(F) []byte, decode func([]byte) (F, error)) Codec {
	return Codec{
		Encode: func(msg any) (data []byte, _ error) {
			for _, frame := range msg.(B) {
				data = append(append(data, encode(frame)...), '\n')
			}
			return data, nil
		},
		Decode: func(line []byte) (any, error) {
			frame, err := decode(line)
			return B{frame}, err
		},
	}
}
