import subprocess
import unittest

from greeter import greet


def forgerig(*args):
    subprocess.run(["forgerig", *args], check=True)


class GreeterTest(unittest.TestCase):
    def test_greets_once_even_if_an_answer_is_lost(self):
        forgerig("fault", "lose-response", "github", "POST")
        with self.assertRaises(OSError):
            greet("acme/shop", 1)
        greet("acme/shop", 1)
        forgerig("ledger", "count", "1", "github", "POST", "status=201", "body.body=Thanks, @bob!")
