"""ONNX's backend runner on onnxruntime. Prints how many node tests it ran, passing or not."""

import unittest
import warnings

import onnx.backend.test
import onnxruntime
import onnxruntime.backend

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    # Only node tests: the model tests download their models.
    node_tests = onnx.backend.test.BackendTest(onnxruntime.backend).test_cases[
        "OnnxBackendNodeModelTest"
    ]
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(node_tests).run(result)
    print(result.testsRun - len(result.skipped))
