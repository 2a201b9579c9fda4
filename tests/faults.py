"""Ways in which a server fails once, and may answer the next time."""

from aiohttp import web

from scripted import completion, error


def reset(asked):
    asked.connection.abort()
    return web.Response()


FAULTS = {
    "429": lambda asked: error(429),
    "429 with Retry-After": lambda asked: error(429, headers={"Retry-After": "0.01"}),
    "500": lambda asked: error(500),
    "HTML error page": lambda asked: web.Response(status=502, text="<html>Bad gateway</html>"),
    "HTML with 200": lambda asked: web.Response(text="<html>Log in</html>"),
    "half a body": lambda asked: web.json_response(text='{"choices": [{"mess'),
    "no choices": lambda asked: web.json_response({"choices": []}),
    "null content": lambda asked: completion(None),
    "aborted": lambda asked: completion("So far", finish="abort"),
    "reset": reset,
}
