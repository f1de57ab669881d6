for backend in litert litert_ref xnnpack onert; do
    optest skiplist check --backend "$backend" --require-reason
    optest run --backend "$backend"
done
