"""Sends a job's state to a browser as it changes.

Workers are other processes, and the job row is all they share with this one. So it is read.
"""

import asyncio
from typing import Any

from channels.auth import get_user
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer

from crowdspan.accounts.models import User
from crowdspan.jobs.models import Job

INTERVAL = 0.4  # seconds
FORBIDDEN = 4403


class JobRelay(AsyncJsonWebsocketConsumer):
    """A subclass says which job a route names, and who may watch it."""

    relay: asyncio.Task[None] | None = None

    def visible_job(self, user: User, **route: Any) -> Job | None:
        raise NotImplementedError

    async def connect(self) -> None:
        if await self._job() is None:
            await self.close(FORBIDDEN)
        else:
            await self.accept()
            self.relay = asyncio.create_task(self._relay())

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        """The browser only listens."""

    async def disconnect(self, code: int) -> None:
        if self.relay:
            self.relay.cancel()

    async def _job(self) -> Job | None:
        # Asked afresh each time, so that losing the role ends the stream.
        user = await get_user(self.scope)
        if not user.is_authenticated:
            return None
        route = self.scope["url_route"]["kwargs"]
        return await database_sync_to_async(self.visible_job)(user, **route)

    async def _relay(self) -> None:
        sent = None
        while job := await self._job():
            state = {"status": job.status, "progress": job.progress}
            if state != sent:
                await self.send_json(state)
                sent = state
            if job.has_ended:
                await self.close()
                return
            await asyncio.sleep(INTERVAL)
        await self.close(FORBIDDEN)
