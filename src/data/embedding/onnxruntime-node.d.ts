// Version 1.17.0 is the last whose install needs only the npm registry. It ships without its declarations.
declare module "onnxruntime-node" {
  export class Tensor {
    constructor(type: "int64", data: BigInt64Array, dims: number[]);
    readonly data: Float32Array;
    readonly dims: number[];
  }

  export class InferenceSession {
    static create(file: string, options: { intraOpNumThreads: number }): Promise<InferenceSession>;
    readonly inputNames: string[];
    run(inputs: Record<string, Tensor>): Promise<Record<string, Tensor>>;
  }
}
